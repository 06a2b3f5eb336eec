//! What the engine asks of a host that has files to link.

use crate::ir::{Module, Value};

/// The files of a host that has any to link.
pub trait Linker {
    /// Leaves out the file of one of [`dsl::RuleSet::links`].
    fn leave_out(&mut self, item: usize);

    /// Whether a symbol was declared from a file, or a file defines one of its name for other modules to use.
    fn offers(&self, symbol: Value, name: &str) -> bool;

    /// What a file defines under a name, with the file's type and attributes. It is declared unless the module has a
    /// copy that is not [`Module::tailored`].
    fn declare(&mut self, module: &mut Module, name: &str) -> Option<Value>;

    /// Defines what the exported module uses and only declares, and what that needs. Returns those functions and
    /// variables. A file's local symbol gets no name that `is_built` by a rule.
    fn link(&mut self, module: &mut Module, is_built: &dyn Fn(&str) -> bool) -> Result<Vec<Value>, String>;

    /// Removes from the exported module what was linked or declared here and is not needed.
    fn prune(&mut self, module: &mut Module);

    /// Prunes. It is an error if what stays uses a declaration that its definition does not fit.
    fn finish(&mut self, module: &mut Module) -> Result<(), String>;
}
