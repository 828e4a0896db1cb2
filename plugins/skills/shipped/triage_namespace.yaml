name: triage_namespace
description: Triage a Kubernetes namespace. Finds what is unhealthy, and fetches the logs of the first failing pod.

inputs:
  - name: namespace
    type: string
    required: true
  - name: environment
    type: string
    description: The cluster's name

steps:
  - name: health
    tool: k8s_namespace_health
    args:
      namespace: "{{ inputs.namespace }}"
      environment: "{{ inputs.environment }}"

  - name: stop_if_healthy
    condition: health.healthy
    then:
      - return: "{{ health.summary }}"

  - name: choose
    set:
      pod: >-
        {% set found = namespace(pod='') %}{% for problem in health.problems %}{% for object in problem.objects
        if object.startswith('pod/') and not found.pod %}{% set found.pod = object[4:] %}{% endfor %}{% endfor
        %}{{ found.pod }}

  - name: logs
    condition: pod
    tool: kubectl_logs
    args:
      namespace: "{{ inputs.namespace }}"
      environment: "{{ inputs.environment }}"
      pod_name: "{{ pod }}"
      tail: 50
    on_error: continue

outputs:
  - name: report
    value: |
      {{ health.summary }}
      {% for problem in health.problems %}
      {{ problem.reason }} in {{ problem.objects | join(', ') }}: {{ problem.detail }}
      {{ problem.next_step }}
      {% endfor %}{% if logs %}
      The log of {{ pod }}:
      {{ logs }}{% endif %}
