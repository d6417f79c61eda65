//! Zachary's karate club.

use crate::edge_list::{Edge, EdgeList};
use crate::{Dataset, Direction, Labels, SparseRows, Split, Table};

const MEMBERS: u32 = 34;
const LEADERS: [u32; 2] = [0, 33];
const INSTRUCTORS_CLUB: [u32; 17] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 16, 17, 19, 21];

/// Each friendship once, under the member with the lower id.
const FRIENDS: &[(u32, &[u32])] = &[
    (0, &[1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 17, 19, 21, 31]),
    (1, &[2, 3, 7, 13, 17, 19, 21, 30]),
    (2, &[3, 7, 8, 9, 13, 27, 28, 32]),
    (3, &[7, 12, 13]),
    (4, &[6, 10]),
    (5, &[6, 10, 16]),
    (6, &[16]),
    (8, &[30, 32, 33]),
    (9, &[33]),
    (13, &[33]),
    (14, &[32, 33]),
    (15, &[32, 33]),
    (18, &[32, 33]),
    (19, &[33]),
    (20, &[32, 33]),
    (22, &[32, 33]),
    (23, &[25, 27, 29, 32, 33]),
    (24, &[25, 27, 31]),
    (25, &[31]),
    (26, &[29, 33]),
    (27, &[33]),
    (28, &[31, 33]),
    (29, &[32, 33]),
    (30, &[32, 33]),
    (31, &[32, 33]),
    (32, &[33]),
];

/// Zachary's karate club: 34 members, 78 friendships, and the two clubs that it split into.
///
/// The features are the identity matrix. The label is the club that a member joined, as in the `club` attribute of
/// NetworkX: 0 for the instructor's (node 0) and 1 for the officer's (node 33). The two leaders are the training set,
/// and the other 32 members are the test set. The validation set is empty.
///
/// From W. W. Zachary, "An Information Flow Model for Conflict and Fission in Small Groups", 1977.
///
/// ```
/// let club = burn_scatter_data::karate_club();
/// assert_eq!((club.graph.num_nodes(), club.graph.num_edges()), (34, 2 * 78));
/// ```
pub fn karate_club() -> Dataset {
    let friends = FRIENDS.iter().flat_map(|&(sender, all)| all.iter().map(move |&receiver| Edge { receiver, sender }));
    let mut identity = SparseRows::default();
    (0..MEMBERS).for_each(|member| identity.push([(member, 1.0)]));
    let graph = EdgeList::new(friends.collect(), Direction::Undirected, None)
        .graph(MEMBERS as usize)
        .and_then(|graph| graph.with_features(Table::sparse(identity, MEMBERS as usize)?))
        .expect("every id is that of a member");

    let clubs = (0..MEMBERS).map(|member| Some(u32::from(!INSTRUCTORS_CLUB.contains(&member))));
    let test = (0..MEMBERS).filter(|member| !LEADERS.contains(member)).collect();
    let split = Split { train: LEADERS.to_vec(), validation: Vec::new(), test };
    Dataset { labels: Labels::numbered(2, clubs.collect()), splits: vec![split], ..graph.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_are_sorted_and_give_the_published_degrees() {
        let club = karate_club().graph;
        let edges: Vec<_> = club.edges().receivers().into_iter().zip(club.edges().senders()).collect();
        assert!(edges.is_sorted_by(|a, b| a < b));
        assert!(edges.iter().all(|&(a, b)| a != b && edges.contains(&(b, a))));
        let degrees: Vec<_> = (0..MEMBERS).map(|member| club.edges().neighbors(member).len()).collect();
        assert_eq!(
            degrees,
            [16, 9, 10, 6, 3, 4, 4, 4, 5, 2, 3, 1, 2, 5, 2, 2, 2, 2, 2, 3, 2, 2, 2, 5, 3, 3, 2, 4, 3, 4, 4, 6, 12, 17]
        );
    }

    #[test]
    fn the_leaders_train_and_head_clubs_of_equal_size() {
        let club = karate_club();
        assert_eq!(club.splits, [Split { train: vec![0, 33], validation: vec![], test: Vec::from_iter(1..33) }]);
        let classes = club.labels.strata();
        assert_eq!((classes[0], classes[33]), (Some(0), Some(1)));
        assert_eq!(classes.iter().flatten().sum::<u32>(), 17);
    }

    #[test]
    fn features_are_the_identity() {
        let identity: Vec<_> = (0..34 * 34).map(|at| f32::from(at / 34 == at % 34)).collect();
        assert_eq!(karate_club().graph.features().to_dense(), identity);
    }
}
