//! Each module of `src/` imports only the layers above it.

use std::{fs, path::Path};

use proc_macro2::{TokenStream, TokenTree};

/// For each parent module, its children in the order in which they may be imported.
const LAYERS: &[(&[&str], &[&str])] = &[
    (
        &[],
        &[
            "error",
            "lazy_load",
            "interruption",
            "math",
            "autodiff",
            "data",
            "objectives",
            "network",
            "backend",
            "model",
            "hierarchy",
            "stereo",
            "datasets",
            "evaluation",
            "fitting",
            "playground",
            "wasm",
        ],
    ),
    (
        &["playground"],
        &[
            "params",
            "views",
            "image_collection",
            "inputs",
            "experiment",
            "spec",
            "formula_editing",
            "evaluation_set",
            "training_context",
            "network_task",
            "hierarchy_context",
            "hierarchy_task",
            "experiments",
            "run",
            "benchmark",
        ],
    ),
];

type ModulePath = Vec<String>;

/// Returns the module path and source of every Rust file under `directory`, which holds the module `parent`.
fn read_modules(directory: &Path, parent: &[String]) -> Vec<(ModulePath, String)> {
    let mut modules = Vec::new();
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = if ["mod", "lib"].contains(&name.as_str()) { parent.to_vec() } else { [parent, &[name]].concat() };
        if path.is_dir() {
            modules.extend(read_modules(&path, &module));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            modules.push((module, fs::read_to_string(path).unwrap()));
        }
    }
    modules
}

/// Returns every path in `tokens` that starts with `crate` or `super`, resolved from `module`. Working on tokens also
/// finds paths in macro arguments. `prefix` is the path before an enclosing `::{`.
fn collect_paths(tokens: TokenStream, module: &[String], prefix: Option<&ModulePath>) -> Vec<ModulePath> {
    let mut paths = Vec::new();
    let mut current = prefix.cloned();
    let mut expects_segment = prefix.is_some();
    for token in tokens {
        match (token, &mut current) {
            (TokenTree::Punct(punct), _) if punct.as_char() == ':' => expects_segment = true,
            (TokenTree::Ident(ident), Some(path)) if expects_segment => {
                if ident == "super" {
                    _ = path.pop()
                } else {
                    path.push(ident.to_string())
                }
                expects_segment = false;
            }
            (TokenTree::Group(group), path) => {
                let prefix = path.take_if(|_| expects_segment);
                paths.extend(path.take());
                paths.extend(collect_paths(group.stream(), module, prefix.as_ref()));
                expects_segment = false;
            }
            (token, path) => {
                paths.extend(path.take());
                *path = match token.to_string().as_str() {
                    "crate" => Some(Vec::new()),
                    "super" => module.split_last().map(|(_, parent)| parent.to_vec()),
                    "," => prefix.cloned(),
                    _ => None,
                };
                expects_segment = path.is_some() && prefix.is_some();
            }
        }
    }
    paths.extend(current);
    paths
}

/// Returns the name of the child of `parent` that contains `path`.
fn get_child<'a>(path: &'a [String], parent: &[&str]) -> Option<&'a str> {
    path.get(parent.len()).filter(|_| path[..parent.len()] == *parent).map(String::as_str)
}

/// Returns true if `module` may import `path`. An experiment may import `common`, but no other experiment
/// and no back end.
fn is_import_allowed(module: &[String], path: &[String]) -> bool {
    let get_children = |parent| get_child(module, parent).zip(get_child(path, parent));
    let follows_layers = LAYERS.iter().all(|(parent, order)| {
        let get_rank =
            |name| order.iter().position(|layer| *layer == name).unwrap_or_else(|| panic!("{name} is not in LAYERS"));
        get_children(parent).is_none_or(|(importer, imported)| get_rank(imported) <= get_rank(importer))
    });
    let is_experiment = get_child(module, &["playground", "experiments"]).is_some();
    follows_layers
        && !(is_experiment && get_child(path, &[]) == Some("backend"))
        && get_children(&["playground", "experiments"])
            .is_none_or(|(importer, imported)| [importer, "common"].contains(&imported))
}

fn find_violations(module: &[String], source: &str) -> Vec<String> {
    let paths = collect_paths(source.parse().unwrap(), module, None);
    let violations = paths.into_iter().filter(|path| !is_import_allowed(module, path));
    violations.map(|path| format!("{} imports {}", module.join("::"), path.join("::"))).collect()
}

#[test]
fn no_module_imports_a_later_layer() {
    let modules = read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
    assert!(modules.len() > 100);
    let violations = Vec::from_iter(modules.iter().flat_map(|(module, source)| find_violations(module, source)));
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn detects_violations_in_use_trees_expressions_and_macros() {
    let count_violations =
        |module: &str, source| find_violations(&Vec::from_iter(module.split("::").map(String::from)), source).len();
    assert_eq!(
        count_violations("model::trainer", "use crate::{math::{random, simd}, model::Trainer}; use super::Config;"),
        0
    );
    assert_eq!(
        count_violations("model::trainer", "use crate::{math::random, datasets::{Dataset as Source, shifts}};"),
        2
    );
    assert_eq!(count_violations("math::simd", "fn f() { vec![crate::network::f(super::super::data::X)] }"), 2);
    assert_eq!(count_violations("playground::spec", "use super::{params::Param, run::Run};"), 1);
    assert_eq!(count_violations("playground::experiments::shift", "use super::{common::plots, digits::Task};"), 1);
}
