//! What a family writes into: one rule, the code that it matches, and what is expected of the two.
//!
//! Every text is a template for [`Choices::fill`], in which `$` stands for a suffix that no other piece has.

use gpufix_rewrite::Rewritten;

use super::choices::Choices;

/// The most that a piece's code does. It decides which attributes its function and the callers may have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    None,
    /// Plain reads at `%p` and `%q`.
    Reads,
    /// Plain reads and writes there.
    Writes,
    /// It returns, and no more is known.
    Any,
}

/// What is expected of a piece that is alone in its case.
#[derive(Default)]
pub(crate) struct Claims {
    pub(crate) family: &'static str,
    pub(super) rule: String,
    /// Whether the engine may have a reason to pass the rule over.
    pub(super) may_not_fire: bool,
    /// Texts that the output has if the rule fired.
    pub(super) has: Vec<String>,
    /// Texts that it then lacks.
    pub(super) lacks: Vec<String>,
}

impl Claims {
    pub(crate) fn fired_in(&self, rewritten: &Rewritten) -> bool {
        rewritten.fired().iter().any(|(name, _)| *name == self.rule)
    }
}

/// The code starts in the block `%body`. It may use `i32 %a`, `i32 %b`, the inputs that `frame.rs` lists, and
/// 64 bytes at each of `ptr %p` and `ptr %q`.
pub(super) struct Piece<'c, 'b> {
    pub(super) choices: &'c mut Choices<'b>,
    pub(super) suffix: String,
    /// How far `%p` and `%q` are past a multiple of 64.
    pub(super) skew: usize,
    /// Whether `%q` is `%p`. If not, they do not overlap.
    pub(super) is_aliased: bool,
    pub(super) effect: Effect,
    pub(super) code: String,
    /// The `i32` values that make up the function's result.
    pub(super) results: Vec<&'static str>,
    pub(super) rules: String,
    pub(super) definitions: String,
    pub(super) declarations: Vec<String>,
    pub(super) supplied: String,
    pub(super) claims: Claims,
}

impl<'c, 'b> Piece<'c, 'b> {
    pub(super) fn new(choices: &'c mut Choices<'b>, family: &'static str, suffix: String) -> Self {
        Piece {
            skew: choices.pick(&[0, 1, 2, 4, 8, 16]),
            is_aliased: choices.one_in(3),
            effect: Effect::None,
            code: String::new(),
            results: vec!["%r"],
            rules: format!("stage s{suffix}\n"),
            definitions: String::new(),
            declarations: Vec::new(),
            supplied: String::new(),
            claims: Claims { family, rule: format!("{family}{suffix}"), ..Claims::default() },
            choices,
            suffix,
        }
    }

    pub(super) fn fill(&mut self, template: &str) -> String {
        let filled = self.choices.fill(template).replace('$', &self.suffix);
        filled.lines().map(|line| line.trim().to_owned() + "\n").collect()
    }

    pub(super) fn code(&mut self, template: &str) {
        let text = self.fill(template);
        self.code += &text;
    }

    /// The rule that this piece is about.
    pub(super) fn rule(&mut self, template: &str) {
        self.item(&format!("rule {}: {template}", self.claims.rule));
    }

    /// Any other item of the pattern file. It is joined into one line.
    pub(super) fn item(&mut self, template: &str) {
        let text = self.fill(template);
        self.rules += &(text.trim_end().replace('\n', " ") + "\n");
    }

    pub(super) fn define(&mut self, template: &str) {
        let text = self.fill(template);
        self.definitions += &text;
    }

    pub(super) fn declare(&mut self, signature: &str) {
        let text = self.fill(&format!("declare {signature}"));
        self.declarations.push(text);
    }

    /// Defines a function in another module, which the rules do not see.
    pub(super) fn supply(&mut self, template: &str) {
        let text = self.fill(template);
        self.supplied += &text;
    }

    /// A function that only the rule calls. The module has it, or the rule has to declare it.
    pub(super) fn twin(&mut self, template: &str) {
        if self.choices.one_in(2) { self.supply(template) } else { self.define(template) }
    }

    pub(super) fn does(&mut self, effect: Effect) {
        self.effect = self.effect.max(effect);
    }

    pub(super) fn output_has(&mut self, text: &str) {
        self.claims.has.push(text.replace('$', &self.suffix));
    }

    pub(super) fn output_lacks(&mut self, text: &str) {
        self.claims.lacks.push(text.replace('$', &self.suffix));
    }

    /// The real alignment of `%p` or `%q` plus `offset`.
    pub(super) fn alignment(&self, offset: usize) -> usize {
        1 << ((self.skew + offset) | 64).trailing_zeros()
    }

    /// The end of a plain access to `pointer` plus `offset`: a true alignment, and true metadata.
    pub(super) fn access(&mut self, pointer: &str, offset: usize) -> String {
        let real = self.alignment(offset);
        let align = self.choices.pick(&[real, real, real.min(4), 1]);
        format!("align {align}{}", self.alias_metadata(pointer))
    }

    /// Metadata that tells accesses through `%p` from those through `%q`, if they are apart.
    pub(super) fn alias_metadata(&mut self, pointer: &str) -> String {
        if self.is_aliased {
            return String::new();
        }
        let other = if pointer == "%p" { "%q" } else { "%p" };
        let ty = format!(r#"!{{!"{pointer}", !{{!"types"}}, i64 0}}"#);
        let scope = |pointer| format!(r#"!{{!{{!"{pointer}$", !{{!"domain$"}}}}}}"#);
        let scopes = format!("!alias.scope {}, !noalias {}", scope(pointer), scope(other));
        self.choices.fill(&format!("<?, !tbaa !{{{ty}, {ty}, i64 0}}?><?, {scopes}?>"))
    }
}
