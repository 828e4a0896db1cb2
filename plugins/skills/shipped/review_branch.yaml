name: review_branch
description: Review the current branch. Gathers its commits and changes against a base branch, for a code review.

inputs:
  - name: base
    type: string
    description: The branch that this one will be merged into. By default, the repository's default branch

steps:
  - name: branches
    condition: not inputs.base
    tool: git_branch_list

  - name: choose_base
    set:
      base: inputs.base or branches.default_branch or 'main'

  - name: status
    tool: git_status

  - name: history
    tool: git_log
    args:
      range_spec: "{{ base }}..HEAD"
      limit: 50

  - name: stop_if_empty
    condition: not history.commits
    then:
      - return: "{{ status.branch or 'HEAD' }} has no commits beyond {{ base }}."

  - name: diff
    tool: git_diff
    args:
      range_spec: "{{ base }}...HEAD"

  - name: measure
    set:
      added: diff.files | map(attribute='additions') | sum
      removed: diff.files | map(attribute='deletions') | sum

  - name: review
    description: >-
      Read the changes for mistakes, missing tests and unclear names. Report each finding with its file and line,
      the most serious first.

outputs:
  - name: summary
    value: |
      {{ status.branch or 'HEAD' }} against {{ base }}: {{ diff.files | length }} file(s), +{{ added }} -{{ removed }}.
      {% if not status.clean %}Uncommitted changes are not part of this.
      {% endif %}{% for commit in history.commits %}{{ commit.id[:8] }} {{ commit.subject }} ({{ commit.author }})
      {% endfor %}{% for note in diff.notes %}{{ note }}
      {% endfor %}
  - name: changes
    value: |
      {% for file in diff.files %}{{ file.status }} {{ file.path }}
      {{ file.patch }}
      {% endfor %}
