//! A knowledge graph's three files.

use std::collections::HashMap;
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
    /// Each line of `train.txt`, `valid.txt` and `test.txt` has three names with tabs between them. The last two may
    /// only have names that the first has, since no other has a learnt vector.
    pub fn read(folder: &Path) -> Result<Self> {
        let (mut entities, mut relations, mut sets) = (HashMap::new(), HashMap::new(), [const { Vec::new() }; 3]);
        for (file, set) in ["train.txt", "valid.txt", "test.txt"].into_iter().zip(&mut sets) {
            let (path, mut format) = (folder.join(file), csv::ReaderBuilder::new());
            let reader =
                format.delimiter(b'\t').has_headers(false).flexible(true).trim(csv::Trim::All).from_path(&path);
            for record in reader.with_context(|| format!("cannot read {}", path.display()))?.records() {
                let record = record.with_context(|| format!("cannot read {}", path.display()))?;
                let names: Vec<_> = record.iter().filter(|name| !name.is_empty()).collect();
                let [head, relation, tail] = match names[..] {
                    [] => continue,
                    [head, relation, tail] => [head, relation, tail],
                    _ => bail!("{}: {names:?} is not a head, a relation and a tail with tabs between", path.display()),
                };
                let id = |ids: &mut HashMap<String, u32>, name: &str| {
                    ensure!(
                        file == "train.txt" || ids.contains_key(name),
                        "{file} has {name:?}, but train.txt does not"
                    );
                    let next = ids.len() as u32;
                    Ok(*ids.entry(name.into()).or_insert(next))
                };
                let [head, tail] = [id(&mut entities, head)?, id(&mut entities, tail)?];
                let relation = id(&mut relations, relation)?;
                set.extend([[head, 2 * relation, tail], [tail, 2 * relation + 1, head]]);
            }
            ensure!(!set.is_empty(), "{} holds no triple", path.display());
        }
        Ok(Self { entities: entities.len(), relations: 2 * relations.len(), sets })
    }
}
