//! The signature of a function, its true attributes, and the ways in which it is called.

use super::super::choices::Choices;
use super::kinds::{Access, Kind, POINTERS, VALUES};
use super::variables::Lists;

/// Stands for the sign before the name of a comdat, since `$` is taken.
pub(super) const COMDAT: &str = "COMDAT.";

/// How its callers come to it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Direct,
    /// Directly, and it is listed as a kernel.
    Kernel,
    /// Through a function of the same signature, which has a `musttail` call.
    MustTail,
    Alias,
    /// Through a pointer in a constant.
    Table,
    /// Through a pointer that an instruction gives.
    Select,
}

/// Its first parameter is `i32 %depth`, unless `sret` comes before. It makes calls only while that is positive.
pub(super) struct Function {
    /// With "direct" in it if all its calls are direct and may take any convention.
    pub(super) name: String,
    pub(super) way: Way,
    pub(super) convention: &'static str,
    pub(super) parameters: Vec<&'static Kind>,
    pub(super) result: Option<&'static Kind>,
    /// Whether the result is stored through the parameter `%out`.
    pub(super) has_sret: bool,
    /// Whether the result is its parameter `%x0`.
    pub(super) returns_first: bool,
    /// Whether an `i32` follows the parameters.
    pub(super) is_variadic: bool,
    /// Whether it keeps to its parameters and its stack, and calls only functions that do.
    pub(super) is_pure: bool,
    is_recursive: bool,
    is_used: bool,
    is_mentioned: bool,
}

impl Function {
    pub(super) fn choose(choices: &mut Choices<'_>, number: usize, is_recursive: bool) -> Self {
        let kind = |choices: &mut Choices<'_>| {
            let kinds = choices.pick(&[VALUES, POINTERS]);
            &kinds[choices.below(kinds.len())]
        };
        let parameters = Vec::from_iter((0..choices.below(5)).map(|_| kind(choices)));
        let mut result = (!choices.one_in(8)).then(|| &VALUES[choices.below(VALUES.len())]);
        let returns_first = choices.one_in(8) && parameters.first().is_some_and(|it| VALUES.contains(it));
        if returns_first {
            result = Some(parameters[0]);
        }
        let has_sret = choices.one_in(5) && result.is_some() && !returns_first;
        let is_variadic = choices.one_in(7);
        let unusual = [Way::Kernel, Way::MustTail, Way::Alias, Way::Alias, Way::Table, Way::Select];
        let mut way = if choices.one_in(3) { choices.pick(&unusual) } else { Way::Direct };
        // x86 cannot make a tail call that passes or returns anything in memory.
        let is_large = result.is_some_and(|it| it.ty.starts_with('['));
        if way == Way::MustTail
            && (is_variadic || has_sret || is_large || parameters.iter().any(|it| it.is_by_value()))
        {
            way = Way::Direct;
        }
        let is_direct = matches!(way, Way::Direct | Way::MustTail) && !is_variadic;
        Function {
            name: format!("{}{number}.$", if is_direct { "direct" } else { "other" }),
            convention: if is_variadic { "" } else { choices.pick(&["", "", "fastcc "]) },
            is_pure: choices.one_in(2) && !is_variadic,
            is_used: choices.one_in(6),
            is_mentioned: choices.one_in(6),
            way,
            parameters,
            result,
            has_sret,
            returns_first,
            is_variadic,
            is_recursive,
        }
    }

    /// What a `ret` gives.
    pub(super) fn returned(&self) -> Option<&'static Kind> {
        self.result.filter(|_| !self.has_sret)
    }

    /// The text of a definition or a call from its convention to its attributes. `values` has `%out`, if there is
    /// one, the depth, and the rest.
    pub(super) fn spell(&self, callee: &str, values: &[String], is_call: bool, promises: bool) -> String {
        let promised = |text: &'static str| if promises { text } else { "" };
        let typed = |kind: &Kind| (kind.ty, format!("{}{}", kind.abi, promised(kind.promises)));
        let mut list = Vec::from_iter(self.parameters.iter().map(|kind| typed(kind)));
        if self.returns_first {
            list[0].1 += promised("<?returned ?>");
        }
        list.insert(0, ("i32", promised("<?noundef ?>").into()));
        if let Some(kind) = self.result.filter(|_| self.has_sret) {
            let promises = promised("<?noalias ?><?nocapture writeonly ?>");
            list.insert(0, ("ptr", format!("sret({}) {promises}", kind.ty)));
        }
        let (ty, attributes) = self.returned().map_or(("void", String::new()), typed);
        let mut passed =
            Vec::from_iter(list.iter().zip(values).map(|((ty, has), it)| format!("{ty} {has}{it}")));
        let mut ty = ty.to_owned();
        if self.is_variadic && is_call {
            ty += &format!(" ({}, ...)", Vec::from_iter(list.iter().map(|it| it.0)).join(", "));
            passed.push(format!("i32 {}", promised("<?noundef ?>").to_owned() + &values[list.len()]));
        } else if self.is_variadic {
            passed.push("...".into());
        }
        let behaviour = if promises { self.behaviour() } else { String::new() };
        format!("{}{attributes}{ty} {callee}({}) {behaviour}", self.convention, passed.join(", "))
    }

    fn behaviour(&self) -> String {
        let has = |access| self.parameters.iter().any(|it| it.access == access);
        let writes = self.has_sret || has(Access::WritesArguments);
        let takes_pointers = self.has_sret || self.parameters.iter().any(|it| it.ty == "ptr");
        let memory = match (self.is_pure, writes, has(Access::Reads)) {
            (false, ..) if takes_pointers || self.is_variadic => "",
            (false, ..) => "memory(readwrite, argmem: none) ",
            (true, true, true) => "memory(read, argmem: readwrite) ",
            (true, true, false) => "memory(argmem: readwrite) ",
            (true, false, true) if takes_pointers => "memory(read) ",
            (true, false, true) => "memory(read, argmem: none) ",
            (true, false, false) if takes_pointers => "memory(argmem: read) ",
            (true, false, false) => "memory(none) ",
        };
        format!("<?nounwind willreturn |nofree nosync nounwind willreturn |?><?{memory}|{memory}|?>")
    }

    /// With whatever stands between it and its callers.
    pub(super) fn define(&self, choices: &mut Choices<'_>, body: &str) -> String {
        let name = &self.name;
        let mut names = Vec::from_iter(self.has_sret.then(|| "%out".to_owned()));
        names.push("%depth".into());
        names.extend((0..self.parameters.len()).map(|position| format!("%x{position}")));
        let linkage =
            choices.pick(&["internal", "internal", "internal", "private", "internal", "", "linkonce_odr"]);
        let (comdat, membership) = match choices.one_in(4) && linkage != "private" {
            true => (format!("{COMDAT}{name} = comdat any\n"), "comdat "),
            false => Default::default(),
        };
        let header = self.spell(&format!("@{name}"), &names, false, true);
        let recursion = if self.is_recursive { "" } else { "<?norecurse ?>" };
        let mut text = format!(
            "{comdat}define {linkage} {header}<?noinline |noinline |?>{recursion}{membership}\
             personality ptr @personality {{\n"
        );
        text = choices.fill(&text) + body + "}\n";
        text += &choices.fill(&match self.way {
            Way::Alias => format!("@alias.{name} = <?internal ?>alias i8, ptr @{name}\n"),
            Way::Table => format!("@pointer.{name} = <?internal ?>constant ptr @{name}\n"),
            Way::MustTail => {
                let header = self.spell(&format!("@tail.{name}"), &names, false, false);
                let call = self.spell(&format!("@{name}"), &names, true, false);
                let body = match self.result {
                    Some(kind) => format!("%r = musttail call {call}\nret {} %r", kind.ty),
                    None => format!("musttail call {call}\nret void"),
                };
                format!("define internal {header}{{\n{body}\n}}\n")
            }
            _ => String::new(),
        });
        text
    }

    pub(super) fn enlist(&self, lists: &mut Lists) {
        let address = || format!("ptr @{}", self.name);
        lists.used.extend(self.is_used.then(address));
        lists.mentioned.extend(self.is_mentioned.then(address));
        lists.kernels.extend((self.way == Way::Kernel).then(address));
    }
}
