//! Source as a tree of templates, and the ways to make one smaller.
//!
//! Whatever keeps a kernel defined (a guard, a mask, a pair of barriers) is in the text of a single template, so every
//! reduction of a defined kernel is defined.

use super::types::Type;

#[derive(Clone, Debug)]
pub enum Node {
    /// Has no side effect. `$0` to `$9` in the text stand for the children, and may repeat.
    Expression(Type, String, Vec<Node>),
    Statement(String, Vec<Node>),
    /// A statement that any of its blocks can stand in for.
    Branch(String, Vec<Node>),
    /// Left out unless the rest of its block mentions the name, or the name is empty.
    Declaration(String, Box<Node>),
    Block(Vec<Node>),
}

pub fn statement(text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
    Node::Statement(text.into(), children.into())
}

pub fn expression(ty: Type, text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
    Node::Expression(ty, text.into(), children.into())
}

pub fn declaration(name: &str, text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
    Node::Declaration(name.to_owned(), Box::new(statement(text, children)))
}

/// A statement that shrinking never removes.
pub fn essential(text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
    declaration("", text, children)
}

fn mentions(text: &str, name: &str) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(in_word) && !text[at + name.len()..].starts_with(in_word))
}

impl Node {
    /// The source, indented.
    pub fn source(&self) -> String {
        let (mut source, mut depth) = (String::new(), 0);
        for line in self.text().lines().filter(|line| !line.is_empty()) {
            depth -= usize::from(line.starts_with('}'));
            source.extend(["  ".repeat(depth).as_str(), line, "\n"]);
            depth += usize::from(line.ends_with('{'));
        }
        source
    }

    fn text(&self) -> String {
        match self {
            Self::Expression(_, template, children)
            | Self::Statement(template, children)
            | Self::Branch(template, children) => {
                let children: Vec<_> = children.iter().map(Self::text).collect();
                let mut pieces = template.split('$');
                let mut text = pieces.next().unwrap_or_default().to_owned();
                for piece in pieces {
                    text.extend([&children[usize::from(piece.as_bytes()[0] - b'0')], &piece[1..]]);
                }
                text
            }
            Self::Declaration(_, node) => node.text(),
            Self::Block(nodes) => nodes.iter().rev().fold(String::new(), |rest, node| match node {
                Self::Declaration(name, _) if !name.is_empty() && !mentions(&rest, name) => rest,
                _ => format!("{}\n{rest}", node.text()),
            }),
        }
    }

    fn children(&mut self) -> &mut [Node] {
        match self {
            Self::Expression(_, _, nodes) | Self::Statement(_, nodes) | Self::Branch(_, nodes) | Self::Block(nodes) => {
                nodes
            }
            Self::Declaration(_, node) => std::slice::from_mut(node),
        }
    }

    fn at(&mut self, path: &[usize]) -> &mut Node {
        path.iter().fold(self, |node, &index| &mut node.children()[index])
    }

    /// What could stand in this node's place, boldest first.
    fn replacements(&self) -> Vec<Node> {
        match self {
            Self::Expression(ty, _, children) => {
                let alike = children.iter().filter(|child| matches!(child, Self::Expression(other, ..) if other == ty));
                [expression(*ty, ty.constant("1"), [])].into_iter().chain(alike.cloned()).collect()
            }
            Self::Branch(_, children) => {
                children.iter().filter(|child| matches!(child, Self::Block(_))).cloned().collect()
            }
            Self::Block(nodes) => {
                let removable: Vec<_> =
                    (0..nodes.len()).filter(|&at| !matches!(nodes[at], Self::Declaration(..))).collect();
                let sizes =
                    std::iter::successors(Some(removable.len().max(1)), |&size| (size > 1).then_some(size.div_ceil(3)));
                let without = |gone: &[usize]| {
                    Self::Block((0..nodes.len()).filter(|at| !gone.contains(at)).map(|at| nodes[at].clone()).collect())
                };
                sizes.flat_map(|size| removable.chunks(size)).map(without).collect()
            }
            Self::Statement(..) | Self::Declaration(..) => Vec::new(),
        }
    }

    /// Makes the tree as small as it can while `still_fails` holds of its source. Statements go before expressions.
    pub fn shrink(&mut self, still_fails: &mut dyn FnMut(&str) -> bool) {
        for expressions in [false, false, true, false] {
            self.shrink_at(&mut Vec::new(), expressions, still_fails);
        }
    }

    fn shrink_at(&mut self, path: &mut Vec<usize>, expressions: bool, still_fails: &mut dyn FnMut(&str) -> bool) {
        if !expressions && matches!(self.at(path), Self::Expression(..)) {
            return;
        }
        'smaller: loop {
            let length = self.source().len();
            for replacement in self.at(path).replacements() {
                let original = std::mem::replace(self.at(path), replacement);
                let source = self.source();
                if source.len() < length && still_fails(&source) {
                    continue 'smaller;
                }
                *self.at(path) = original;
            }
            break;
        }
        // Later code first: once it is gone, so are the declarations that it used.
        for index in (0..self.at(path).children().len()).rev() {
            path.push(index);
            self.shrink_at(path, expressions, still_fails);
            path.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_keeps_only_what_the_failure_needs() {
        let leaf = |text| expression(Type::INT, text, []);
        let sum = expression(Type::INT, "($0 + $1)", [leaf("innocent_one"), leaf("guilty")]);
        let body = Node::Block(vec![statement("x = 1;", []), statement("x = $0;", [sum])]);
        let mut tree = Node::Block(vec![
            declaration("x", "int x;", []),
            declaration("y", "int y;", []),
            Node::Branch("if (y) {\n$0}".into(), vec![body]),
            statement("y = 2;", []),
        ]);
        tree.shrink(&mut |source| source.contains("guilty"));
        assert_eq!(tree.source(), "int x;\nx = guilty;\n");
    }
}
