//! The manual's links lead somewhere.

use std::fs;
use std::path::Path;

use crate::sandbox::project;

/// The anchors that a renderer of Markdown makes of a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix("##"));
    let is_dropped = |it: char| !it.is_alphanumeric() && !" -_".contains(it);
    headings.map(|heading| heading.replace(is_dropped, "").trim().replace(' ', "-")).collect()
}

#[test]
fn every_link_has_its_file_and_its_heading() {
    let pages = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut broken = Vec::new();
    for page in pages.chain([project("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        // Outside code, where `load[volatile](%p)` looks like a link.
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there =
                target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.into()));
            if !is_there && !link.starts_with("https://") {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
