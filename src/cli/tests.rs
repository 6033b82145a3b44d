//! The examples in the help.

use crate::cli;

/// The command lines in a help text, each up to where the shell takes over.
fn examples(help: &str) -> Vec<Vec<&str>> {
    let lines = help.lines().skip_while(|line| !line.starts_with("Example"));
    let commands = lines
        .skip(1)
        .map(|line| &line[line.find("sonolex ").expect(line)..]);
    let own = commands.filter_map(|line| line.split(['|', '>', ')']).next());
    own.map(|line| line.split_whitespace().collect()).collect()
}

#[test]
fn every_help_has_examples_of_its_own_command_that_parse() {
    let root = cli::command();
    let mut waiting = vec![(vec!["sonolex"], &root)];
    let mut seen = 0;
    while let Some((path, command)) = waiting.pop() {
        let help = command.clone().term_width(60).render_help().to_string();
        assert!(!examples(&help).is_empty(), "{path:?} has no example");
        for example in examples(&help) {
            assert!(example.starts_with(&path), "{example:?} in {path:?}");
            if let Err(error) = cli::command().try_get_matches_from(&example) {
                panic!("{example:?}: {error}");
            }
        }
        let below = command.get_subcommands();
        waiting.extend(below.map(|sub| ([&path[..], &[sub.get_name()]].concat(), sub)));
        seen += 1;
    }
    assert!(seen >= 20, "only {seen} commands were walked");
}
