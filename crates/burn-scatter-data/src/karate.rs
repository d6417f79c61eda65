//! Zachary's karate club.

use crate::dataset::Edge;
use crate::sparse::Entry;
use crate::{NodeDataset, SparseMatrix};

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
/// The features are the identity matrix. The label is the club that a member joined, as in the
/// `club` attribute of NetworkX: 0 for the instructor's (node 0) and 1 for the officer's (node 33).
/// The two leaders train, the other 32 members test, and none validate.
///
/// From W. W. Zachary, "An Information Flow Model for Conflict and Fission in Small Groups", 1977.
///
/// ```
/// let club = burn_scatter_data::karate_club();
/// assert_eq!((club.nodes, club.senders.len()), (34, 2 * 78));
/// ```
pub fn karate_club() -> NodeDataset {
    let mut edges: Vec<Edge> = FRIENDS
        .iter()
        .flat_map(|&(sender, friends)| friends.iter().map(move |&receiver| Edge { receiver, sender }))
        .flat_map(|edge| [edge, edge.reversed()])
        .collect();
    edges.sort_unstable();

    let nodes = MEMBERS as usize;
    let diagonal = (0..MEMBERS).map(|member| Entry { row: member, column: member, value: 1.0 });
    NodeDataset {
        nodes,
        classes: 2,
        features: SparseMatrix::from_entries(nodes, nodes, diagonal.collect()),
        senders: edges.iter().map(|edge| edge.sender).collect(),
        receivers: edges.iter().map(|edge| edge.receiver).collect(),
        weights: None,
        labels: (0..MEMBERS).map(|member| Some(u32::from(!INSTRUCTORS_CLUB.contains(&member)))).collect(),
        train: LEADERS.to_vec(),
        validation: Vec::new(),
        test: (0..MEMBERS).filter(|member| !LEADERS.contains(member)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_are_sorted_and_give_the_published_degrees() {
        let club = karate_club();
        let edges: Vec<_> = club.receivers.iter().zip(&club.senders).collect();
        assert!(edges.is_sorted_by(|a, b| a < b));
        assert!(edges.iter().all(|&(a, b)| a != b && edges.contains(&(b, a))));
        let degrees: Vec<_> = club.receivers.chunk_by(u32::eq).map(<[_]>::len).collect();
        assert_eq!(
            degrees,
            [16, 9, 10, 6, 3, 4, 4, 4, 5, 2, 3, 1, 2, 5, 2, 2, 2, 2, 2, 3, 2, 2, 2, 5, 3, 3, 2, 4, 3, 4, 4, 6, 12, 17]
        );
    }

    #[test]
    fn the_leaders_train_and_head_clubs_of_equal_size() {
        let club = karate_club();
        assert_eq!(club.train, [0, 33]);
        assert!(club.validation.is_empty());
        assert_eq!(club.test, Vec::from_iter(1..33));
        assert_eq!((club.labels[0], club.labels[33]), (Some(0), Some(1)));
        assert_eq!(club.labels.iter().flatten().sum::<u32>(), 17);
    }

    #[test]
    fn features_are_the_identity() {
        let identity: Vec<_> = (0..34 * 34).map(|at| f32::from(at / 34 == at % 34)).collect();
        assert_eq!(karate_club().features.to_dense(), identity);
    }
}
