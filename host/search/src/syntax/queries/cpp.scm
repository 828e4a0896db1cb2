(class_specifier name: (_) @name body: (_)) @class
(namespace_definition
  name: (nested_namespace_specifier (namespace_identifier) @owner . (namespace_identifier) @name .)) @module
(namespace_definition name: (namespace_identifier) @name) @module
[(alias_declaration name: (_) @name) (concept_definition name: (_) @name)] @type
(field_declaration
  declarator: [(function_declarator [(field_identifier) (operator_name)])
               (pointer_declarator (function_declarator (field_identifier)))
               (reference_declarator (function_declarator [(field_identifier) (operator_name)]))] @name) @function
(field_declaration_list
  [(declaration declarator: (function_declarator) @name) @function
   (template_declaration (declaration declarator: (function_declarator) @name) @function)])
(declaration_list
  (declaration declarator: (_) @name) @variable
  (#not-match? @variable "^extern")
  (#not-match? @name "^[^=(\\[]*\\([^*]"))

; The grammar takes `class EXPORTED Name {` for a function.
(function_definition type: (class_specifier !body) declarator: (identifier) @name) @class
(function_definition type: (struct_specifier !body) declarator: (identifier) @name) @struct
(function_definition
  declarator: (identifier)
  body: (compound_statement
    [(declaration declarator: (function_declarator) @name) @function
     (labeled_statement (declaration declarator: (function_declarator) @name) @function)]))

(namespace_identifier) @reference
