//! Reads a type from LLVM's text for it, as in `--set state='ptr addrspace(1)'`.

use crate::datum::Datum;
use crate::expr::Shape;
use crate::parse::MAX_NESTING;
use crate::types::Type;

impl Type {
    /// The type that the whole of `text` spells. Named structs and a target's own types have no such text.
    pub fn parse(text: &str) -> Option<Type> {
        let mut reader = Reader { rest: text };
        let ty = reader.ty(0)?;
        reader.rest.trim().is_empty().then_some(ty)
    }
}

struct Reader<'t> {
    rest: &'t str,
}

impl<'t> Reader<'t> {
    /// Skips `token` if it comes next.
    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn word(&mut self) -> &'t str {
        let text = self.rest.trim_start();
        let end = text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(text.len());
        self.rest = &text[end..];
        &text[..end]
    }

    fn number(&mut self) -> Option<Datum> {
        self.word().parse::<u64>().ok().map(Datum::int)
    }

    fn ty(&mut self, depth: usize) -> Option<Type> {
        if depth > MAX_NESTING {
            return None;
        }
        if self.eat("{") {
            return self.fields(false, depth);
        }
        if self.eat("[") {
            return self.repeated(Shape::Array, "]", depth);
        }
        if self.eat("<") {
            if self.eat("{") {
                let packed = self.fields(true, depth)?;
                return self.expect(">").map(|()| packed);
            }
            let scalable = self.eat("vscale") && self.eat("x");
            return self.repeated(Shape::Vector { scalable }, ">", depth);
        }
        let word = self.word();
        if word == "ptr" && self.eat("addrspace") {
            self.expect("(")?;
            let space = self.number()?;
            self.expect(")")?;
            return Shape::Ptr.make(&[space]);
        }
        Type::named(word)
    }

    /// `N x T` and the closing bracket.
    fn repeated(&mut self, shape: Shape, close: &str, depth: usize) -> Option<Type> {
        let count = self.number()?;
        self.expect("x")?;
        let element = self.ty(depth + 1)?;
        self.expect(close)?;
        shape.make(&[count, element.into()])
    }

    fn fields(&mut self, packed: bool, depth: usize) -> Option<Type> {
        let mut fields = Vec::new();
        while !self.eat("}") {
            fields.push(self.ty(depth + 1)?.into());
            if !self.eat(",") {
                self.expect("}")?;
                break;
            }
        }
        Shape::Struct { packed }.make(&fields)
    }
}
