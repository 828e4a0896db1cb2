name: wrap_up
description: Wrap up for the day. Saves where the work stands, so that the next session picks up from there.

inputs:
  - name: summary
    type: string
    required: true
    description: What was done
  - name: next_step
    type: string
    description: What to do first next time

steps:
  - name: status
    tool: git_status
    on_error: continue

  - name: count
    set:
      uncommitted: (status.staged | length) + (status.unstaged | length) + (status.untracked | length)

  - name: save
    tool: memory_update
    args:
      key: state/current_work
      path: last_session
      value:
        ended: "{{ now }}"
        branch: "{{ status.branch }}"
        uncommitted_files: "{{ uncommitted }}"
        summary: "{{ inputs.summary }}"
        next_step: "{{ inputs.next_step }}"

  - name: log
    tool: memory_session_log
    args:
      action: Session ended
      details: "{{ inputs.summary }}"

outputs:
  - name: summary
    value: "Saved for {{ project }}.{% if uncommitted %} {{ uncommitted }} file(s) are not committed.{% endif %}"
