(function_definition name: (_) @name) @function
(program
  [(variable_assignment name: (variable_name) @name) @variable
   (declaration_command (variable_assignment name: (variable_name) @name) @variable)])

(command_name (word) @reference)
(variable_name) @reference
