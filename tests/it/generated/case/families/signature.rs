//! Functions whose result depends on each argument arriving as the ABI says, and calls of them.

use std::fmt::Write;

use super::{Effect, Piece};

#[derive(Clone)]
pub(super) struct Parameter {
    /// With the attributes that caller and callee must agree on.
    pub(super) ty: &'static str,
    /// What is true of the argument.
    promises: &'static str,
    argument: &'static str,
    /// Computes `i32 %X.n` from the parameter `%X`.
    read: &'static str,
    effect: Effect,
}

const fn value(
    ty: &'static str,
    promises: &'static str,
    argument: &'static str,
    read: &'static str,
) -> Parameter {
    Parameter { ty, promises, argument, read, effect: Effect::None }
}

#[rustfmt::skip]
const PARAMETERS: &[Parameter] = &[
    value("i32", "<?noundef ?>", "%b", "%X.n = xor i32 %X, 5"),
    value("i32", "<?19:range(i32 0, 256) ?>", "%small", "%X.n = lshr i32 %X, 1"),
    value("i32 inreg", "", "%a", "%X.n = xor i32 %X, 5"),
    value("i8 signext", "<?noundef ?>", "%byte", "%X.n = sext i8 %X to i32"),
    value("i16 zeroext", "", "%short", "%X.n = zext i16 %X to i32"),
    value("i16 signext", "", "-3", "%X.n = sext i16 %X to i32"),
    value("i1 zeroext", "", "%test", "%X.n = zext i1 %X to i32"),
    value("i64", "", "%long", "%X.high = lshr i64 %X, 20\n%X.n = trunc i64 %X.high to i32"),
    value("float", "<?nofpclass(nan inf) ?>", "%float", "%X.n = bitcast float %X to i32"),
    value("<4 x i32>", "", "%vector", "%X.n = extractelement <4 x i32> %X, i32 2"),
    value("ptr", "", "%maybe", "%X.null = icmp eq ptr %X, null\n%X.n = zext i1 %X.null to i32"),
    Parameter {
        ty: "ptr", promises: "<?nonnull dereferenceable(8) ?><?align 8 ?><?nocapture readonly ?>",
        argument: "%cell", read: "%X.n = load i32, ptr %X, align 8", effect: Effect::Reads,
    },
    Parameter {
        ty: "ptr byval([3 x i64]) align 8", promises: "<?noundef ?>", argument: "%cell",
        read: "%X.n = load i32, ptr %X, align 8\nstore volatile i32 0, ptr %X, align 8", effect: Effect::Any,
    },
];

#[derive(Clone)]
pub(super) struct Signature {
    pub(super) convention: &'static str,
    /// The attribute that extends the result, if any, and its type.
    pub(super) extension: &'static str,
    pub(super) result: &'static str,
    pub(super) parameters: Vec<Parameter>,
    /// Whether an `i32` follows the parameters.
    pub(super) is_variadic: bool,
}

impl Signature {
    pub(super) fn choose(piece: &mut Piece<'_, '_>) -> Self {
        let count = 1 + piece.choices.below(4);
        let parameters: Vec<_> = (0..count).map(|_| piece.choices.pick(PARAMETERS)).collect();
        let (extension, result) = piece.choices.pick(&[("", "i32"), ("signext ", "i8"), ("zeroext ", "i16")]);
        let is_variadic = piece.choices.one_in(5);
        let convention = if is_variadic { "" } else { piece.choices.pick(&["", "fastcc ", "coldcc "]) };
        for parameter in &parameters {
            piece.does(parameter.effect);
        }
        if is_variadic {
            piece.does(Effect::Any);
        }
        Signature { convention, extension, result, parameters, is_variadic }
    }

    pub(super) fn positions(&self) -> Vec<usize> {
        (0..self.parameters.len()).collect()
    }

    pub(super) fn has_byval(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.ty.contains("byval"))
    }

    /// The start of a definition or a declaration that takes the parameters at these positions.
    pub(super) fn header(&self, name: &str, order: &[usize]) -> String {
        let mut list: Vec<_> = order.iter().map(|&at| format!("{} %x{at}", self.parameters[at].ty)).collect();
        if self.is_variadic {
            list.push("...".into());
        }
        format!("{}{}{} @{name}({})", self.convention, self.extension, self.result, list.join(", "))
    }

    /// A body whose result depends on the parameters from `first` on, and is below 100.
    pub(super) fn body(&self, first: usize) -> String {
        let (mut text, mut hash) = (String::new(), "1".to_owned());
        for (at, parameter) in self.parameters.iter().enumerate().skip(first) {
            writeln!(text, "{}", parameter.read.replace("%X", &format!("%x{at}"))).unwrap();
            writeln!(text, "%scaled{at} = mul i32 {hash}, 33\n%hash{at} = add i32 %scaled{at}, %x{at}.n")
                .unwrap();
            hash = format!("%hash{at}");
        }
        let result = self.result;
        let cast = if result == "i32" { "bitcast" } else { "trunc" };
        format!("{text}%rest = urem i32 {hash}, 97\n%r = {cast} i32 %rest to {result}\nret {result} %r")
    }

    /// What follows `call` or `invoke`, with any true promises.
    pub(super) fn call(&self, callee: &str) -> String {
        let typed = |it: &Parameter| format!("{} {}{}", it.ty, it.promises, it.argument);
        let mut arguments: Vec<_> = self.parameters.iter().map(typed).collect();
        let Signature { convention, extension, result, .. } = self;
        let mut ty = result.to_string();
        if self.is_variadic {
            arguments.push("i32 %tiny".into());
            let bare = |it: &Parameter| {
                if it.ty.starts_with('<') { it.ty } else { it.ty.split(' ').next().unwrap() }
            };
            ty += &format!(" ({}, ...)", self.parameters.iter().map(bare).collect::<Vec<_>>().join(", "));
        }
        let memory = match self.parameters.iter().map(|parameter| parameter.effect).max() {
            Some(Effect::None) => "<?memory(none) ?>",
            Some(Effect::Reads) => "<?memory(argmem: read) ?>",
            _ => "",
        };
        format!(
            "{convention}<?noundef ?><?19:range({result} 0, 100) ?>{extension}{ty} {callee}({}) \
             <?nounwind willreturn ?>{memory}",
            arguments.join(", ")
        )
    }

    /// Code that turns the result `%v` into `i32 %r`.
    pub(super) fn widen(&self) -> String {
        let cast = if self.result == "i32" { "bitcast" } else { "sext" };
        format!("%r = {cast} {} %v to i32", self.result)
    }
}
