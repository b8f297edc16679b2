---
# Each change names our digest, so it cannot hit a model or a trial of somebody else's.
- name: End our trial
  ansible.builtin.import_tasks: request.yml
  vars:
    pi_neuron_request: { method: DELETE, path: /api/trial, if_match: "{{ pi_neuron_tried }}" }
  when: pi_neuron_may_run | default(false)

- name: Read the state
  ansible.builtin.import_tasks: request.yml
  vars:
    pi_neuron_request: { path: /api/state, retries: "{{ pi_neuron_undo_retries if pi_neuron_may_be_stored | default(false) else 0 }}" }
  when: pi_neuron_may_run | default(false)

- name: Note whether our version is the newest
  ansible.builtin.set_fact:
    pi_neuron_is_stored: >-
      {{ pi_neuron_may_run | default(false) and pi_neuron_answered and pi_neuron_state.version == pi_neuron_previous.version + 1
         and (pi_neuron_may_be_stored | default(false) or (pi_neuron_state.digest == pi_neuron_tried and not pi_neuron_state.trial)) }}

# Included, since an imported request that is skipped would still overwrite the last answer.
- name: Go back to the previous version
  ansible.builtin.include_tasks: request.yml
  vars:
    pi_neuron_request:
      method: POST
      # The previous version goes back as it ran, also if it omitted an output.
      path: /api/rollback?partial=true
      body: { version: "{{ pi_neuron_previous.version }}" }
      if_match: "{{ pi_neuron_tried }}"
      retries: "{{ pi_neuron_undo_retries }}"
  when: pi_neuron_is_stored

- name: Say how this Pi was left # noqa: jinja[spacing]
  ansible.builtin.fail:
    msg: >-
      The rollout failed ({{ groups.pi_neuron_failed | map('extract', hostvars, 'pi_neuron_failure') | join('; ') }}).
      {{ inventory_hostname }}
      {% if not pi_neuron_may_run | default(false) -%} was not changed.
      {%- elif pi_neuron_answered and pi_neuron_state.digest == pi_neuron_previous.digest -%} is back on its previous model.
      {%- elif pi_neuron_answered and pi_neuron_state.digest != pi_neuron_tried -%} runs somebody else's change, which was left alone.
      {%- elif not pi_neuron_is_stored and not pi_neuron_may_be_stored | default(false) and not pi_neuron_answered -%}
      goes back by itself when the trial expires, within {{ pi_neuron_trial_seconds | int }} s.
      {%- else -%}
      MAY STILL HAVE THE NEW MODEL ({{ 'it runs now' if pi_neuron_answered else pi_neuron_refusal }}).
      Run there: sudo pi-neuron rollback {{ pi_neuron_previous.version }} --partial
      {%- endif %}
