; What JavaScript and TypeScript share.

[(function_declaration name: (_) @name)
 (generator_function_declaration name: (_) @name)
 (method_definition name: (_) @name)] @function
(class_declaration name: (_) @name) @class

(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(pair
  key: (property_identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function

(assignment_expression
  left: (member_expression
    object: (member_expression object: (_) @owner property: (_) @_prototype)
    property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)]
  (#eq? @_prototype "prototype")) @function
(assignment_expression
  left: [(member_expression object: (identifier) @owner property: (_) @name)
         (member_expression object: [(this) (member_expression)] property: (_) @name)
         (identifier) @name]
  right: [(arrow_function) (function_expression) (generator_function)]) @function
(assignment_expression left: [(identifier) (member_expression)] @name right: (class)) @class

; An import defines nothing.
(variable_declarator
  name: (identifier) @name
  value: [(call_expression function: (identifier) @_require)
          (member_expression object: (call_expression function: (identifier) @_require))]
  (#eq? @_require "require"))
(program
  [(lexical_declaration (variable_declarator name: (identifier) @name) @variable)
   (variable_declaration (variable_declarator name: (identifier) @name) @variable)])
(export_statement
  declaration: [(lexical_declaration (variable_declarator name: (identifier) @name) @variable)
                (variable_declaration (variable_declarator name: (identifier) @name) @variable)])
(export_statement
  declaration: (lexical_declaration
    (variable_declarator
      name: [(object_pattern (shorthand_property_identifier_pattern) @name)
             (object_pattern (pair_pattern value: (identifier) @name))
             (array_pattern (identifier) @name)]) @variable))

[(identifier)
 (property_identifier)
 (private_property_identifier)
 (shorthand_property_identifier)
 (shorthand_property_identifier_pattern)] @reference
