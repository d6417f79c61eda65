//! Holds the modules to the order in which `lib.rs` declares them.

use std::fs;
use std::path::Path;

/// The names that follow `crate::` in the code of a file or folder.
fn imports(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| imports(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let word = |text: &str| text.trim().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let names = |rest: &str| match rest.strip_prefix('{') {
        Some(list) => list[..list.find('}').unwrap()].split(',').map(word).collect(),
        None => vec![word(rest)],
    };
    code.split("crate::").skip(1).flat_map(names).filter(|name: &String| !name.is_empty()).collect()
}

#[test]
fn imports_run_one_way() {
    let declarations = include_str!("lib.rs").lines().map(|line| line.trim_start_matches("pub "));
    let modules: Vec<_> = declarations.filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let level = |name: &str| {
        let module = match name {
            "Error" | "Result" => "error",
            "Base" | "Extremum" | "Reduce" => "options",
            _ if modules.contains(&name) => name,
            _ => "functions",
        };
        modules.iter().position(|&declared| declared == module).unwrap()
    };
    assert!(level("primitives") < level("ops") && level("ops") < level("functions"));
    for module in modules.iter().filter(|&&module| module != "layering") {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module);
        for name in imports(&if folder.is_dir() { folder } else { folder.with_extension("rs") }) {
            assert!(level(&name) <= level(module), "`{module}` imports `{name}`, which is declared after it");
        }
    }
}
