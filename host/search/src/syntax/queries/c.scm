(function_definition declarator: (_) @name) @function
[(struct_specifier name: (_) @name body: (_)) (union_specifier name: (_) @name body: (_))] @struct
(enum_specifier name: (_) @name body: (_)) @enum
(type_definition declarator: (_) @name) @type
[(preproc_def name: (_) @name) (preproc_function_def name: (_) @name)] @macro
(field_declaration declarator: (_) @name) @field
(enumerator name: (_) @name) @variant

; A prototype, or a variable that is extern, is only a reference.
([(translation_unit (declaration declarator: (_) @name) @variable)
  (preproc_ifdef (declaration declarator: (_) @name) @variable)
  (preproc_if (declaration declarator: (_) @name) @variable)
  (preproc_else (declaration declarator: (_) @name) @variable)]
 (#not-match? @variable "^extern")
 (#not-match? @name "^[^=(\\[]*\\([^*]"))

[(identifier) (type_identifier) (field_identifier)] @reference
[(preproc_def value: (_) @code) (preproc_function_def value: (_) @code) (ERROR (preproc_arg) @code)]
