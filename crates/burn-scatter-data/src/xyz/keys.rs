//! Which keys hold the energy, the forces and the stress.
//!
//! A name such as `dft_energy` or `energy_dft` is a quantity's word and a *source*, which tells what computed it. The
//! source of `energy` is empty.

use super::columns::Properties;
use super::comment::Comment;
use super::numbers::{items, number};
use crate::error::{listed, quoted};

/// The sources that need no forces to be recognised. Without that evidence, `fermi_energy` would pass for an energy.
const USUAL_SOURCES: [&str; 3] = ["", "ref", "dft"];

/// The names of the energy, the forces and the stress in an extended XYZ file. Letter case does not matter.
///
/// A name that is `None` is detected as [`read_xyz`](crate::read_xyz) describes, using the prefix or suffix of the
/// names that you give. For example, giving `dft_energy` also selects `dft_forces`. An empty name skips the quantity.
///
/// ```
/// use burn_scatter_data::{XyzKeys, read_xyz};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("argon.xyz");
/// std::fs::write(&path, "1\nREF_energy=-1.5 energy=-1.4\nAr 0 0 0\n")?;
/// assert!(read_xyz(&path).is_err());
///
/// let keys = XyzKeys { energy: Some("REF_energy".into()), ..XyzKeys::default() };
/// assert_eq!(keys.read(&path)?[0].energy, Some(-1.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct XyzKeys {
    /// A key in each frame's second line.
    pub energy: Option<String>,
    /// A name in `Properties`.
    pub forces: Option<String>,
    /// A key in each frame's second line. If it contains `virial`, its value is converted to a stress.
    pub stress: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Energy,
    Forces,
    Stress,
}

impl Quantity {
    pub const ALL: [Self; 3] = [Self::Energy, Self::Forces, Self::Stress];

    /// That of its field in [`XyzKeys`].
    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    pub fn given(self, keys: &XyzKeys) -> Option<&str> {
        [&keys.energy, &keys.forces, &keys.stress][self as usize].as_deref()
    }

    fn words(self) -> &'static [&'static str] {
        match self {
            Self::Energy => &["energy"],
            Self::Forces => &["forces", "force"],
            Self::Stress => &["stress", "virial", "virials"],
        }
    }

    /// In lower case.
    fn source(self, name: &str) -> Option<String> {
        let name = name.to_ascii_lowercase();
        let beside = |word: &&str| match (name.strip_suffix(word), name.strip_prefix(word)) {
            (Some(""), _) => Some(""),
            (before, after) => before.and_then(|it| it.strip_suffix('_')).or(after.and_then(|it| it.strip_prefix('_'))),
        };
        self.words().iter().find_map(beside).map(str::to_owned)
    }

    /// Whether a name suggests this quantity, and is not a setting of a fit such as `energy_weight`.
    fn is_suggested_by(self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        self.words().iter().any(|word| name.contains(word)) && !name.contains("weight") && !name.contains("sigma")
    }
}

/// A choice that would be a guess.
pub(super) struct Doubt {
    pub cause: String,
    /// Those whose names would settle it.
    pub quantities: Vec<Quantity>,
}

/// A name in a frame that may hold a quantity.
struct Candidate<'a> {
    quantity: Quantity,
    name: &'a str,
    source: Option<String>,
}

/// The names that were found for each quantity in one frame. Only a stress has two, when its virial is there too.
pub(super) type Chosen<'a> = [Vec<&'a str>; 3];

/// Chooses names frame by frame, and sees that they all have one source.
pub(super) struct Chooser<'a> {
    keys: &'a XyzKeys,
    first: Option<FirstChoice>,
}

struct FirstChoice {
    source: String,
    name: String,
    line: usize,
}

impl<'k> Chooser<'k> {
    pub fn new(keys: &'k XyzKeys) -> Self {
        Self { keys, first: None }
    }

    pub fn choose<'a>(
        &mut self,
        comment: &Comment<'a>,
        columns: &Properties<'a>,
        line: usize,
    ) -> Result<Chosen<'a>, Doubt>
    where
        'k: 'a,
    {
        let (keys, all) = (self.keys, candidates(comment, columns));
        let is_known = |source: &String| {
            USUAL_SOURCES.contains(&source.as_str())
                || self.first.as_ref().is_some_and(|first| first.source == *source)
                || all.iter().any(|it| it.quantity == Quantity::Forces && it.source.as_ref() == Some(source))
        };
        let given_sources = Quantity::ALL.into_iter().filter_map(|quantity| quantity.source(quantity.given(keys)?));
        let given_sources = Vec::from_iter(given_sources.filter(is_known));
        let is_wanted =
            |source| if given_sources.is_empty() { is_known(source) } else { given_sources.contains(source) };
        let open = all.iter().filter(|it| it.quantity.given(keys).is_none());
        let (found, others): (Vec<_>, Vec<_>) = open.partition(|it| it.source.as_ref().is_some_and(is_wanted));

        let chosen = Quantity::ALL.map(|quantity| match quantity.given(keys) {
            Some(name) => Vec::from_iter(Some(name).filter(|name| !name.is_empty())),
            None => found.iter().filter(|it| it.quantity == quantity).map(|it| it.name).collect(),
        });
        let is_repeated = chosen[..Quantity::Stress as usize].iter().any(|names| names.len() > 1);
        if is_repeated || found.iter().any(|it| it.source != found[0].source) {
            return Err(doubt(&found, |names| format!("the frame has {names}, which may come from different methods")));
        }
        let missed = Vec::from_iter(others.into_iter().filter(|it| chosen[it.quantity as usize].is_empty()));
        if !missed.is_empty() {
            return Err(doubt(&missed, |names| format!("it is not clear whether to read {names}")));
        }
        if let Some(Candidate { name, source: Some(source), .. }) = found.first() {
            let new = || FirstChoice { source: source.clone(), name: (*name).into(), line };
            let FirstChoice { source: first_source, name, line } = self.first.get_or_insert_with(new);
            if first_source != source {
                return Err(doubt(&found, |names| {
                    format!("the frame has {names}, but line {line} has {}", quoted(name))
                }));
            }
        }
        Ok(chosen)
    }
}

fn candidates<'a>(comment: &Comment<'a>, columns: &Properties<'a>) -> Vec<Candidate<'a>> {
    let candidate = |quantity: Quantity, name: &'a str, has_its_shape: &dyn Fn() -> bool| {
        let source = quantity.is_suggested_by(name).then(|| quantity.source(name))?;
        // A usual name counts whatever its value, so that a bad value is reported and not skipped.
        let is_usual = source.as_deref().is_some_and(|source| USUAL_SOURCES.contains(&source));
        (is_usual || has_its_shape()).then_some(Candidate { quantity, name, source })
    };
    let of_pairs = |quantity, counts: &'static [usize]| {
        comment.pairs.iter().filter_map(move |pair| {
            let count = || items(pair.value).filter(|item| item.parse::<f64>().is_ok() || number(item).is_ok()).count();
            candidate(quantity, pair.key, &|| counts.contains(&count()))
        })
    };
    let forces = columns.list.iter().filter_map(|it| candidate(Quantity::Forces, it.name, &|| it.width == 3));
    of_pairs(Quantity::Energy, &[1]).chain(forces).chain(of_pairs(Quantity::Stress, &[6, 9])).collect()
}

fn doubt(among: &[&Candidate], cause: impl FnOnce(String) -> String) -> Doubt {
    let quantities = Quantity::ALL.into_iter().filter(|&quantity| among.iter().any(|it| it.quantity == quantity));
    Doubt { cause: cause(listed(among.iter().map(|it| it.name), 9)), quantities: quantities.collect() }
}
