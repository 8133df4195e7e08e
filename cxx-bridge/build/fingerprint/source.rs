//! Reads only enough C++ to tell where a declaration ends and what it is called.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

/// Splits C++ into tokens, with line ends and without comments.
fn lex(text: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"//[^\n]*|/\*(?s:.*?)\*/";
        let literal = r#"R"\((?s:.*?)\)"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[0-9][0-9A-Za-z_.']*"#;
        let other = r"[0-9A-Za-z_]+|::|->|\+\+|--|&&|\|\||[^ \t\r]";
        Regex::new(&[comment, literal, other].join("|")).expect("the pattern is valid")
    });
    TOKEN
        .find_iter(text)
        .map(|token| token.as_str())
        .filter(|token| !token.starts_with("//") && !token.starts_with("/*"))
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

fn is_macro_name(token: &str) -> bool {
    is_word(token) && !token.contains(|c: char| c.is_ascii_lowercase())
}

/// One file, with its directives set apart so that they cannot confuse the reading of declarations.
#[derive(Default)]
pub struct Source<'a> {
    tokens: Vec<&'a str>,
    /// For each token, the index in `conditions` of the `#if`s around it.
    condition_of: Vec<usize>,
    conditions: Vec<String>,
    /// Where each token occurs.
    positions: HashMap<&'a str, Vec<usize>>,
    /// The tokens that have a line to themselves, as a macro without arguments does.
    lone: BTreeSet<usize>,
    macros: HashMap<&'a str, String>,
    declarations: HashMap<String, Vec<Range<usize>>>,
}

impl<'a> Source<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut source = Self { conditions: vec![String::new()], ..Self::default() };
        let mut open: Vec<String> = Vec::new();
        for line in lex(text).collect::<Vec<_>>().split(|token| *token == "\n") {
            let ["#", directive, rest @ ..] = line else {
                source.lone.extend((line.len() == 1).then_some(source.tokens.len()));
                source.tokens.extend(line);
                source.condition_of.resize(source.tokens.len(), source.conditions.len() - 1);
                continue;
            };
            let spelled = line.join(" ");
            match (*directive, rest, open.last_mut()) {
                ("if" | "ifdef" | "ifndef", ..) => open.push(spelled),
                ("elif" | "elifdef" | "elifndef" | "else", _, Some(innermost)) => *innermost += &spelled,
                ("endif", ..) => drop(open.pop()),
                ("define" | "undef", [name, ..], _) => {
                    *source.macros.entry(name).or_default() += &(open.concat() + &spelled)
                }
                _ => {}
            }
            source.conditions.push(open.concat());
        }
        for (position, token) in source.tokens.iter().enumerate() {
            source.positions.entry(token).or_default().push(position);
        }
        source.read_scope(0..source.tokens.len(), "");
        source.read_opcodes();
        source
    }

    fn read_opcodes(&mut self) {
        for start in self.positions.get("OPCODE").cloned().unwrap_or_default() {
            // Several opcodes can share a block.
            let mut block = start;
            while self.token(block) == "OPCODE" {
                block = self.skip(block + 1);
            }
            self.declare(self.token(start + 2).into(), start..self.skip(block));
        }
    }

    pub fn hash(&self, name: &str) -> Option<String> {
        let ranges = match name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(pattern) => self.statements_with(&lex(pattern).collect::<Vec<_>>()),
            None => self.declarations.get(name).cloned().unwrap_or_default(),
        };
        let mut text = self.macros.get(name).cloned().unwrap_or_default();
        let mut condition = "";
        for position in ranges.into_iter().flatten() {
            let here = &self.conditions[self.condition_of[position]];
            if here != condition {
                text.extend(["\n", here, "\n"]);
                condition = here;
            }
            text.extend([self.tokens[position], " "]);
        }
        (!text.is_empty()).then(|| Sha256::digest(&text)[..6].iter().map(|byte| format!("{byte:02x}")).collect())
    }

    fn statements_with(&self, pattern: &[&str]) -> Vec<Range<usize>> {
        let is_end = |token: &&str| matches!(*token, ";" | "{" | "}");
        let candidates = pattern.first().and_then(|first| self.positions.get(first)).into_iter().flatten();
        let statement = |&at: &usize| {
            let start = self.tokens[..at].iter().rposition(is_end).map_or(0, |end| end + 1);
            start..at + self.tokens[at..].iter().take_while(|token| !is_end(token)).count()
        };
        candidates.filter(|&&at| self.tokens[at..].starts_with(pattern)).map(statement).collect()
    }

    fn token(&self, at: usize) -> &'a str {
        self.tokens.get(at).copied().unwrap_or_default()
    }

    /// The position after the token at `at`, or after the brackets that it opens.
    fn skip(&self, at: usize) -> usize {
        let open = self.token(at);
        let close = match open {
            "(" => ")",
            "[" => "]",
            "{" => "}",
            "<" => ">",
            _ => return at + 1,
        };
        let (mut position, mut depth) = (at + 1, 1);
        while depth > 0 && position < self.tokens.len() {
            match self.token(position) {
                // It was a comparison or a shift after all.
                ";" | "{" if open == "<" => return at + 1,
                "(" if open == "<" => position = self.skip(position) - 1,
                token => depth += i32::from(token == open) - i32::from(token == close),
            }
            position += 1;
        }
        position
    }

    fn declare(&mut self, name: String, range: Range<usize>) {
        self.declarations.entry(name).or_default().push(range.start..range.end.min(self.tokens.len()));
    }

    /// Reads the declarations of a file, namespace or struct. `scope` is empty or ends in `::`.
    fn read_scope(&mut self, range: Range<usize>, scope: &str) {
        let mut at = range.start;
        while at < range.end {
            at = match (self.token(at), self.token(at + 1)) {
                ("public" | "protected" | "private", ":") => at + 2,
                (";" | "}", _) => at + 1,
                (name, "(") if is_macro_name(name) && scope.rsplit("::").nth(1) != Some(name) => {
                    self.read_macro_use(at, scope)
                }
                (name, _) if is_macro_name(name) && self.lone.contains(&at) => self.read_macro_use(at, scope),
                _ => self.read_declaration(at, scope),
            };
        }
    }

    /// A macro's use need not end in a semicolon, and in a struct it can declare fields.
    fn read_macro_use(&mut self, start: usize, scope: &str) -> usize {
        let mut end = if self.token(start + 1) == "(" { self.skip(start + 1) } else { start + 1 };
        if self.token(end) == "{" {
            end = self.skip(end);
        }
        self.declare(self.token(start).into(), start..end);
        self.declare(format!("{scope}{{fields}}"), start..end);
        end
    }

    fn read_declaration(&mut self, start: usize, scope: &str) -> usize {
        let mut name = String::new();
        let mut keyword = None;
        let mut at = start;
        loop {
            match self.token(at) {
                "namespace" | "struct" | "class" | "union" | "enum" if keyword.is_none() => {
                    keyword = Some(self.token(at));
                    name.clear();
                }
                "operator" => {
                    let parameters = (at + 2..self.tokens.len()).find(|&i| self.token(i) == "(").unwrap_or(at + 1);
                    let space = if is_word(self.token(at + 1)) { " " } else { "" };
                    let owner = if name.ends_with("::") { &name } else { "" };
                    let name = format!("{scope}{owner}operator{space}{}", self.tokens[at + 1..parameters].concat());
                    return self.read_function(start, parameters, name, scope);
                }
                "alignas" | "decltype" | "__attribute__" | "__declspec" => at += 1,
                "(" if !matches!(self.token(at + 1), "*" | "&") => {
                    return self.read_function(start, at, format!("{scope}{name}"), scope);
                }
                "{" if self.token(start) == "extern" && at == start + 2 => return at + 1,
                ":" | "{" if keyword.is_some() => {
                    return self.read_type(start, at, keyword == Some("namespace"), &name, scope);
                }
                "(" | ":" | "{" | "=" | ";" | "" => return self.read_variable(start, at, &name, scope),
                "::" if !name.is_empty() => name += "::",
                "~" if name.ends_with("::") => name += "~",
                "~" => name = "~".into(),
                "final" => {}
                word if is_word(word) && name.ends_with([':', '~']) => name += word,
                word if is_word(word) => name = word.into(),
                _ => {}
            }
            at = self.skip(at);
        }
    }

    fn read_function(&mut self, start: usize, parameters: usize, name: String, scope: &str) -> usize {
        let mut at = parameters;
        let mut in_initialisers = false;
        loop {
            let token = self.token(at);
            in_initialisers |= token == ":";
            let is_body = token == "{" && (!in_initialisers || matches!(self.token(at - 1), ")" | "}" | "."));
            at = self.skip(at);
            if is_body || matches!(token, ";" | "") {
                break;
            }
        }
        // The first virtual function moves every field.
        let fields = format!("{scope}{{fields}}");
        let is_virtual = |range: &Range<usize>| self.tokens[range.clone()] == ["virtual"];
        if self.token(start) == "virtual"
            && !self.declarations.get(&fields).is_some_and(|all| all.iter().any(is_virtual))
        {
            self.declare(fields, start..start + 1);
        }
        self.declare(name, start..at);
        at
    }

    fn read_type(&mut self, start: usize, mut open: usize, is_namespace: bool, name: &str, scope: &str) -> usize {
        while !matches!(self.token(open), "{" | ";" | "") {
            open = self.skip(open);
        }
        let close = self.skip(open);
        let inner = if name.is_empty() { scope.to_owned() } else { format!("{scope}{name}::") };
        if is_namespace {
            self.read_scope(open + 1..close - 1, &inner);
            return close;
        }
        let end = self.end_of_statement(close);
        if !name.is_empty() {
            self.declare(format!("{scope}{name}"), start..end);
            self.declare(format!("{inner}{{fields}}"), start..open);
            self.read_scope(open + 1..close - 1, &inner);
        }
        // An anonymous union, or a type with a member declared after it, takes room in the struct around it.
        if name.is_empty() || end > close + 1 {
            self.declare(format!("{scope}{{fields}}"), start..end);
        }
        end
    }

    fn read_variable(&mut self, start: usize, after_name: usize, name: &str, scope: &str) -> usize {
        let end = self.end_of_statement(after_name);
        let head = &self.tokens[start..after_name.min(self.tokens.len())];
        let is_forward = matches!(head, [.., "struct" | "class" | "union", _]);
        if !is_forward && !head.iter().any(|token| matches!(*token, "static" | "friend")) {
            self.declare(format!("{scope}{{fields}}"), start..end);
        }
        if !is_forward {
            self.declare(format!("{scope}{name}"), start..end);
        }
        end
    }

    fn end_of_statement(&self, mut at: usize) -> usize {
        while !matches!(self.token(at), ";" | "") {
            at = self.skip(at);
        }
        at + 1
    }
}
