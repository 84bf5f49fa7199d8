---
title: cnf.tuning
changes_file: changelog.yaml
changes_format: combined
keep_fragments: false
mention_ancestor: false
new_plugins_after_name: removed_features
notesdir: fragments
output:
  - file: CHANGELOG.md
    format: md
prelude_section_name: release_summary
prelude_section_title: Release Summary
sanitize_changelog: true
changelog_nice_yaml: true
use_fqcn: true
trivial_section_name: trivial
sections:
  - [major_changes, Major Changes]
  - [breaking_changes, What to Do When You Upgrade]
  - [minor_changes, Minor Changes]
  - [deprecated_features, Deprecated Features]
  - [removed_features, Removed Features]
  - [security_fixes, Security Fixes]
  - [bugfixes, Bugfixes]
  - [known_issues, Known Issues]
