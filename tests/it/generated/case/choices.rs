//! Decisions read from bytes, one for each. Zeros, and the end of the bytes, give the simplest case.

pub(super) struct Choices<'b>(std::slice::Iter<'b, u8>);

impl<'b> Choices<'b> {
    pub(super) fn new(bytes: &'b [u8]) -> Self {
        Choices(bytes.iter())
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        usize::from(self.0.next().copied().unwrap_or(0)) % count
    }

    pub(super) fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub(super) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Decides what a template leaves open. `<?a|b?>` is `a` or `b`, and `<?a?>` is `a` or nothing. An
    /// option that starts with `19:` is nothing before LLVM 19, and likewise with `20:`.
    pub(super) fn fill(&mut self, template: &str) -> String {
        let Some((before, rest)) = template.split_once("<?") else { return template.into() };
        let (inside, after) = rest.split_once("?>").unwrap();
        let mut options: Vec<_> = inside.split('|').collect();
        if options.len() == 1 {
            options.insert(0, "");
        }
        let option = self.pick(&options);
        let option = match option.split_once(':').map(|(version, text)| (version.parse::<u32>(), text)) {
            Some((Ok(version), text)) if version <= lowering::llvm_version().0 => text,
            Some((Ok(_), _)) => "",
            _ => option,
        };
        format!("{before}{option}{}", self.fill(after))
    }
}
