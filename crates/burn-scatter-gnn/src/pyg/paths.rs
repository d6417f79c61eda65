//! Where PyTorch Geometric nests a layer's parts in another way.

use burn::module::{Module, ModuleVisitor};

/// Patterns of the file's paths, each with what replaces it. They apply in order, outer layers first.
pub fn renamings<M: Module>(module: &M) -> Vec<(String, String)> {
    let mut finder = Finder::default();
    module.visit(&mut finder);
    finder.found
}

#[derive(Default)]
struct Finder {
    /// Each field that leads here, and the type that has it.
    path: Vec<(String, String)>,
    found: Vec<(String, String)>,
}

impl ModuleVisitor for Finder {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.path.push((name.into(), container.into()));
        let path: Vec<_> = self.path.iter().map(|(name, container)| (name.as_str(), container.as_str())).collect();
        let number = |layer: &str| layer.parse::<usize>().unwrap_or_default();
        // A `Sequential` numbers its activations too, and its dropouts.
        let numbered = |layer| 2 * number(layer);
        let (outer, theirs, ours) = match path[..] {
            [ref outer @ .., ("gin", "Struct:GineConv")] => (outer, r"(?<part>nn\.|eps$)".into(), "gin.${part}".into()),
            [ref outer @ .., ("layer_norms", "Struct:Mlp"), (at, _)] => {
                (outer, format!(r"norms\.{at}\."), format!("layer_norms.{at}."))
            }
            [ref outer @ .., (part @ ("pre_nns" | "post_nns"), "Struct:PnaConv"), (tower, _), ("lins", _), (at, _)] => {
                (outer, format!(r"{part}\.{tower}\.{}\.", numbered(at)), format!("{part}.{tower}.lins.{at}."))
            }
            [ref outer @ .., ("mlp", "Struct:GpsConv"), ("lins", _), (at, _)] => {
                (outer, format!(r"mlp\.{}\.", 3 * number(at)), format!("mlp.lins.{at}."))
            }
            [ref outer @ .., (part @ ("in_proj" | "out_proj"), "Struct:GpsConv")] => {
                (outer, format!(r"attn\.{part}[._]"), format!("{part}."))
            }
            [ref outer @ .., (part @ ("norms" | "layer_norms"), "Struct:GpsConv"), (at, _)] => {
                (outer, format!(r"norm{}\.", number(at) + 1), format!("{part}.{at}."))
            }
            [ref outer @ .., ("nn", "Struct:MessageConv")] => (outer, r"local_nn\.".into(), "nn.".into()),
            // The filter's network is saved under both names.
            [ref outer @ .., ("mlp", "Struct:SchNetBlock"), ("lins", _), (at, _)] => {
                (outer, format!(r"(mlp|conv\.nn)\.{}\.", numbered(at)), format!("mlp.lins.{at}."))
            }
            [ref outer @ .., ("lin1", "Struct:SchNetBlock")] => {
                (outer, r"conv\.(?<part>lin[12])\.".into(), "${part}.".into())
            }
            // `to_hetero` has no `convs`, and joins a relation's names by two underscores where `HeteroConv` has three.
            [ref outer @ .., ("convs", "Struct:HeteroConv"), (relation, _)] => {
                let theirs =
                    format!(r"(convs\.<{}>|{})\.", escaped(relation).replace("__", "_{2,3}"), escaped(relation));
                (outer, theirs, format!("convs.{}.", relation.replace('$', "$$")))
            }
            [ref outer @ .., (kind, "Enum:AnyConv")] => (outer, format!(r"({kind}\.)?"), format!("{kind}.")),
            [ref outer @ .., (part @ ("kqv_lin" | "out_lin"), "Struct:HgtConv")] => {
                (outer, format!(r"{part}\.lins\."), format!("{part}."))
            }
            [ref outer @ .., (part @ ("k_rel" | "v_rel"), "Struct:HgtConv")] => {
                (outer, format!(r"{part}\.weight$"), part.into())
            }
            [ref outer @ .., ("embedding", "Struct:LightGcn")] => {
                (outer, r"embedding\.weight$".into(), "embedding".into())
            }
            _ => return,
        };
        // A store may be told to skip the names of variants.
        let step = |&(name, container): &(&str, &str)| {
            format!(r"({}\.){}", escaped(name), if container.starts_with("Enum:") { "?" } else { "" })
        };
        let outer: String = outer.iter().map(step).collect();
        self.found.push((format!("^(?<outer>{outer}){theirs}"), format!("${{outer}}{ours}")));
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }
}

/// A name as a pattern that matches only itself.
fn escaped(name: &str) -> String {
    let escaped =
        |c: char| if c.is_alphanumeric() || c == '_' { c.into() } else { format!(r"\x{{{:x}}}", u32::from(c)) };
    name.chars().map(escaped).collect()
}
