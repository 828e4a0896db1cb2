//! `pom.xml`, and the layout that Gradle shares with it.

use roxmltree::Document;

use super::Facts;
use crate::layout;
use crate::reader::Reader;

pub(super) fn read<'a>(reader: &mut Reader<'a>, facts: &mut Facts<'a>) -> Option<()> {
    let has = |name| reader.existing(name).is_some();
    let command = match (has("pom.xml"), has("build.gradle") || has("build.gradle.kts")) {
        (true, _) if has("mvnw") => "./mvnw test",
        (true, _) => "mvn test",
        (_, true) if has("gradlew") => "./gradlew test",
        (_, true) => "gradle test",
        _ => return None,
    };
    facts.tested_with(command);
    let classes = reader
        .parse("pom.xml", |text| Document::parse(text).map(|pom| read_pom(&pom, facts)))
        .unwrap_or_default();

    let is_declared = |path: &&str| {
        classes
            .iter()
            .any(|class| path.rsplit_once('.').is_some_and(|(base, _)| base.ends_with(class)))
    };
    let is_usual = |path: &&str| {
        matches!(layout::stem(path), "Main" | "App") || layout::stem(path).ends_with("Application")
    };
    let sources = || {
        reader
            .paths()
            .filter(|path| path.starts_with("src/main/") && layout::language(path).is_some())
    };
    facts.programs.extend(sources().filter(is_declared).chain(sources().filter(is_usual)));
    Some(())
}

/// Returns the main classes, as the ends of paths.
fn read_pom(pom: &Document<'_>, facts: &mut Facts<'_>) -> Vec<String> {
    let child = |name: &str| pom.root_element().children().find(|node| node.has_tag_name(name));
    facts.described_as(child("description").and_then(|node| node.text()));
    facts.has_members |= child("modules").is_some();
    let artifacts = child("dependencies")
        .into_iter()
        .flat_map(|list| list.descendants())
        .filter(|node| node.has_tag_name("artifactId"));
    facts.dependencies.extend(artifacts.filter_map(|node| node.text()).map(str::to_owned));
    let classes = pom.descendants().filter(|node| {
        matches!(node.tag_name().name(), "mainClass" | "start-class" | "exec.mainClass")
    });
    classes
        .filter_map(|node| node.text())
        .map(|class| format!("/{}", class.trim().replace('.', "/")))
        .collect()
}
