//! What a node of the lossless tree is.

use super::Rule;

/// The comments show the text that a node of each kind covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    File,

    // Items. Each starts with the keyword of its name.
    Fact,
    Stage,
    Level,
    Import,
    Link,
    Kernels,
    Convention,
    Def,
    Op,
    Effects,
    Model,
    Cost,
    /// `illegal …` or `warn …`
    Legality,
    /// `rule NAME: MATCH => ACTION`, also without its heading or with `<=>`
    Rewrite,
    /// An item that does not parse. It holds only tokens.
    Broken,

    // Parts of items.
    /// `for T in (i8, i16), N in sizes:`
    Table,
    /// `T in (i8, i16)`
    Loop,
    /// `in kernel with MATCH`
    Scope,
    /// `where N > 1`
    Guard,
    /// `assume "why"`
    Assume,
    /// `=> A; B`
    Directed,
    /// `<=> TERM where GUARD`
    Equality,
    /// `br exit; phi V`
    Exit,

    // Terms.
    /// Operands, with their prefixes and suffixes, and the operators between them, all side by side.
    Term,
    /// `%x =`, a prefix
    Naming,
    /// `!`, `-`, `ret` or `call to fn with`
    Prefix,
    /// `[nsw, align = 4]`, a suffix
    Attributes,
    /// `align =`, `"key" =` or `!range =`
    Key,
    /// `(%a, %b)`, a suffix
    Arguments,
    /// `to ^a else ^b`, a suffix
    Successors,
    /// `br ^next` or `invoke @f() to ^a unwind ^b`
    Jump,
    /// `(A)`, `(A, B)`, `(A; B)` or `(X for k in LIST)`
    Group,
    /// `for k in LIST`, last in a group or in arguments
    Each,
    /// `{N + 1}` or `{i8, i32}`, always within a name
    Braces,
    /// `ptr addrspace(1)`
    Pointer,
    /// `<4 x float>`
    Vector,
    /// `[4 x float]`
    Array,
    /// `vscale x`
    Scalable,
    /// `..`, `..%rest` or `..(LIST)`
    Rest,
    /// `add`, `i{N}` or `{N}`. It is a token unless it has braces.
    Name,
    /// `@air.{T}` or `@"a b"`. It is a token unless it has braces or quotes.
    Callee,

    // Tokens.
    /// `%x`
    Value,
    /// `^b`
    Block,
    /// `$exec`
    Register,
    /// `!air.kernel`
    Metadata,
    Number,
    /// With its quotes.
    String,
    /// A name that is not looked up where it stands, such as that of a rule, a loop variable or a key.
    Word,
    Keyword,
    Operator,
    Punctuation,
    /// A fixed piece of a name, or a word of a broken item.
    Text,
    /// White space and line breaks.
    Blank,
    /// From `#` to the end of the line, without the line break.
    Comment,
}

impl Kind {
    /// Whether it can be taken out without a change of meaning, layout and the reasons of rules aside.
    pub fn is_trivia(self) -> bool {
        matches!(self, Kind::Blank | Kind::Comment)
    }

    /// Whether a node of this kind is never divided.
    pub(super) fn is_token(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Value
                | Block
                | Register
                | Metadata
                | Number
                | String
                | Word
                | Keyword
                | Operator
                | Punctuation
                | Text
                | Blank
                | Comment
        )
    }

    /// `None` for punctuation, which is found in the text between nodes, and for a rule that makes no node.
    pub(super) fn of(rule: Rule) -> Option<Kind> {
        use Rule::*;
        Some(match rule {
            fact => Kind::Fact,
            stage => Kind::Stage,
            level => Kind::Level,
            import => Kind::Import,
            link => Kind::Link,
            kernels => Kind::Kernels,
            convention => Kind::Convention,
            def => Kind::Def,
            op => Kind::Op,
            effects => Kind::Effects,
            model => Kind::Model,
            cost => Kind::Cost,
            legality => Kind::Legality,
            rewrite => Kind::Rewrite,
            table => Kind::Table,
            loop_ => Kind::Loop,
            scope => Kind::Scope,
            guard => Kind::Guard,
            assume => Kind::Assume,
            directed => Kind::Directed,
            equality => Kind::Equality,
            exit => Kind::Exit,
            term | rows => Kind::Term,
            naming => Kind::Naming,
            prefix => Kind::Prefix,
            attributes => Kind::Attributes,
            key => Kind::Key,
            arguments => Kind::Arguments,
            successors => Kind::Successors,
            jump => Kind::Jump,
            each => Kind::Each,
            group => Kind::Group,
            braces => Kind::Braces,
            pointer => Kind::Pointer,
            vector => Kind::Vector,
            array => Kind::Array,
            vscale => Kind::Scalable,
            rest => Kind::Rest,
            name => Kind::Name,
            callee => Kind::Callee,
            value => Kind::Value,
            block => Kind::Block,
            register => Kind::Register,
            metadata => Kind::Metadata,
            number => Kind::Number,
            string | why => Kind::String,
            word | label | key_name => Kind::Word,
            operator => Kind::Operator,
            ret | kw_rule | kw_once | kw_for | kw_in | kw_fn | kw_kernel | kw_with | kw_without
            | kw_where | kw_assume | kw_to | kw_unwind | kw_else | kw_br | kw_exit | kw_phi | kw_call
            | kw_ptr | kw_callbr | kw_invoke | times => Kind::Keyword,
            close | close_bracket | close_brace | close_angle | comma | bar | colon | semicolon | equals
            | arrow | both_ways | EOI => return None,
            WHITESPACE | heading | contents | action | operand | primary | apply | attribute | target
            | elements | steps | variable | extent | text | glob | word_char | keyword => return None,
        })
    }
}
