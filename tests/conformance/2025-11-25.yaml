# Expected failures: each needs the server to ask the client for input, which toolbay never does.
server:
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
