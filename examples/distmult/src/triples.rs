//! A knowledge graph's three files.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

/// A head, a relation and a tail.
pub type Triple = [u32; 3];

pub struct Triples {
    pub entities: usize,
    /// Twice as many as the files have, since each triple is also there in reverse, under a relation of its own.
    pub relations: usize,
    /// For training, validation and testing.
    pub sets: [Vec<Triple>; 3],
}

impl Triples {
    /// Each line of `train.txt`, `valid.txt` and `test.txt` has three names with tabs between them.
    pub fn read(folder: &Path) -> Result<Self> {
        let (mut entities, mut relations, mut sets) = (HashMap::new(), HashMap::new(), [const { Vec::new() }; 3]);
        for (name, set) in ["train.txt", "valid.txt", "test.txt"].into_iter().zip(&mut sets) {
            let path = folder.join(name);
            let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            for (line, number) in text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
                let [head, relation, tail] = match line.split('\t').map(str::trim).collect::<Vec<_>>()[..] {
                    [""] => continue,
                    [head, relation, tail] if !relation.is_empty() => [head, relation, tail],
                    _ => bail!(
                        "{}, line {number}: expected a head, a relation and a tail, with tabs between",
                        path.display()
                    ),
                };
                let (head, relation, tail) =
                    (id(&mut entities, head), id(&mut relations, relation), id(&mut entities, tail));
                set.extend([[head, 2 * relation, tail], [tail, 2 * relation + 1, head]]);
            }
            ensure!(!set.is_empty(), "{} holds no triple", path.display());
        }
        Ok(Self { entities: entities.len(), relations: 2 * relations.len(), sets })
    }
}

fn id(ids: &mut HashMap<String, u32>, name: &str) -> u32 {
    let next = ids.len() as u32;
    *ids.entry(name.into()).or_insert(next)
}
