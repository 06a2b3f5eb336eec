//! The indices by which expressions and nodes refer to the parts of their rule.

use serde::{Deserialize, Serialize};

use crate::id;

id! {
    /// A node of a [`crate::Rule`].
    #[derive(Serialize, Deserialize)]
    pub struct NodeId
}
id! {
    /// A variable of a [`crate::Rule`] that holds a type, a number, a property or flags.
    #[derive(Serialize, Deserialize)]
    pub struct VarId
}
id! {
    /// A fact of a [`crate::RuleSet`].
    #[derive(Serialize)]
    pub struct FactId
}
