//! Staging, unstaging and committing many files takes time in proportion to their number.

use crate::support::*;

#[test]
fn twenty_thousand_files_beside_withheld_ones() {
    let home = Home::new("personas.developer.remove_modules = ['workspace']");
    let repo = home.repo("app");
    repo.commit("first", &[]);
    for number in 0..10_000 {
        repo.write(format!("flat/{number}"), "");
        repo.write(format!("vendor/{}/{number}", number / 100), "");
    }
    plant(&repo.path, &[("flat/.env", "secret"), ("flat/intended.key", "secret")]);
    let staged = || repo.lines("diff --cached --name-only");
    with_memory_bound(&home, 200, || {
        let mut window = home.window(&repo);
        promptly(|| window.data("git_add", json!({"files": ["."]})));
        assert_eq!(staged().len(), 20_000);

        repo.git("add flat/.env");
        repo.git("add --intent-to-add flat/intended.key");
        promptly(|| window.data("git_reset", json!({"files": ["."]})));
        assert_eq!(repo.lines("ls-files"), ["flat/.env", "flat/intended.key"]);

        window.data("git_add", json!({"files": ["."]}));
        promptly(|| window.data("git_commit", json!({"message": "many"})));
        assert_eq!(staged(), ["flat/.env"]);
        assert_eq!(repo.lines("ls-tree -r HEAD").len(), 20_000);
    });
}
