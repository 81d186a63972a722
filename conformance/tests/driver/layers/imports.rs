//! Finds which files of a crate use which, from the paths that they spell.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The names that lead from a crate's root to a module or an item.
pub type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    is_folder: bool,
    /// The paths that the module uses. One that it only exports again is no use.
    used: Vec<ModulePath>,
    /// What its `use` declarations bring in.
    brought_in: Vec<ModulePath>,
}

pub struct Crate(BTreeMap<ModulePath, Module>);

fn module_path(file: &Path) -> ModulePath {
    let mut path: ModulePath = file.with_extension("").iter().map(|name| name.to_str().unwrap().to_owned()).collect();
    if ["mod", "lib", "main"].contains(&path.last().unwrap().as_str()) {
        path.pop();
    }
    path
}

impl Crate {
    /// Takes each file's path below `src`, and its text. Tests may use anything, and are left out.
    pub fn new(files: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        let mut modules = BTreeMap::new();
        for (file, text) in files {
            let path = module_path(&file);
            if !path.iter().any(|name| name == "tests") {
                let mut module = Module { is_folder: file.ends_with("mod.rs"), ..Module::default() };
                module.read(text.parse().unwrap(), &path);
                modules.insert(path, module);
            }
        }
        Self(modules)
    }

    pub fn has_subfolders(&self, folder: &ModulePath) -> bool {
        self.0.iter().any(|(path, module)| module.is_folder && path.len() > folder.len() && path.starts_with(folder))
    }

    /// Each module, with each module that defines something that it uses.
    pub fn imports(&self) -> Vec<(ModulePath, ModulePath)> {
        let mut imports = Vec::new();
        for (user, module) in &self.0 {
            // A path that starts with a plain name leads to a child, or else out of the crate.
            for path in module.used.iter().filter(|path| !self.is_foreign(user, path)) {
                imports.extend(self.definers(path).into_iter().map(|definer| (user.clone(), definer)));
            }
        }
        imports
    }

    fn is_foreign(&self, user: &ModulePath, path: &ModulePath) -> bool {
        path.starts_with(user) && path.len() > user.len() && !self.0.contains_key(&path[..=user.len()])
    }

    /// The module that defines what a path names, after following re-exports. A glob may name several.
    fn definers(&self, path: &[String]) -> Vec<ModulePath> {
        let length = (0..=path.len()).rfind(|&length| self.0.contains_key(&path[..length])).unwrap();
        let (owner, rest) = path.split_at(length);
        let owner = owner.to_vec();
        let Some((name, rest)) = rest.split_first() else { return vec![owner] };
        let brought_in = self.0[&owner].brought_in.iter().filter(|path| !self.is_foreign(&owner, path));
        let named = brought_in.filter(|path| name == "*" || path.last() == Some(name));
        let mut definers: Vec<_> = named.flat_map(|path| self.definers(&[path, rest].concat())).collect();
        if definers.is_empty() || name == "*" {
            definers.push(owner);
        }
        definers
    }
}

fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(name)) if name == word)
}

fn starts_with_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Punct(a), TokenTree::Punct(b), ..] if a.as_char() == ':' && b.as_char() == ':')
}

impl Module {
    /// `scope` is the module that the tokens stand in.
    fn read(&mut self, tokens: TokenStream, scope: &ModulePath) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut index = 0;
        while index < tokens.len() {
            let before = |distance: usize| tokens.get(index.checked_sub(distance)?);
            match &tokens[index] {
                TokenTree::Group(group) if is_word(before(2), "mod") => {
                    let is_test = before(3).into_iter().chain(before(4)).any(|it| it.to_string() == "[cfg (test)]");
                    if !is_test {
                        self.read(group.stream(), &[scope.clone(), vec![tokens[index - 1].to_string()]].concat());
                    }
                }
                TokenTree::Group(group) => self.read(group.stream(), scope),
                TokenTree::Ident(_) if starts_with_separator(&tokens[index + 1..]) => {
                    let (paths, length) = read_paths(&tokens[index..], scope.clone());
                    if is_word(before(1), "use") {
                        self.brought_in.extend(paths.clone());
                    }
                    let is_re_export =
                        is_word(before(1), "use") && (is_word(before(2), "pub") || is_word(before(3), "pub"));
                    if !is_re_export {
                        self.used.extend(paths);
                    }
                    index += length - 1;
                }
                _ => {}
            }
            index += 1;
        }
    }
}

/// Reads one path, or a tree of them, that goes on from `prefix`. Gives the number of its tokens too.
fn read_paths(tokens: &[TokenTree], mut prefix: ModulePath) -> (Vec<ModulePath>, usize) {
    let mut index = 0;
    loop {
        match tokens.get(index) {
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
                let inner: Vec<TokenTree> = group.stream().into_iter().collect();
                let branches = inner.split(|token| token.to_string() == ",").filter(|branch| !branch.is_empty());
                return (branches.flat_map(|branch| read_paths(branch, prefix.clone()).0).collect(), index + 1);
            }
            Some(TokenTree::Ident(name)) if name == "crate" => prefix.clear(),
            Some(TokenTree::Ident(name)) if name == "super" => _ = prefix.pop(),
            Some(TokenTree::Ident(name)) if name == "self" => {}
            Some(token) if matches!(token, TokenTree::Ident(_)) || token.to_string() == "*" => {
                prefix.push(token.to_string())
            }
            _ => return (vec![prefix], index),
        }
        if !starts_with_separator(&tokens[index + 1..]) {
            return (vec![prefix], index + 1);
        }
        index += 3;
    }
}
