(class_declaration name: (_) @name) @class
[(interface_declaration name: (_) @name) (trait_declaration name: (_) @name)] @interface
(enum_declaration name: (_) @name) @enum
[(function_definition name: (_) @name) (method_declaration name: (_) @name)] @function
(namespace_definition name: (namespace_name (name) @owner . (name) @name .) @module)
(namespace_definition name: (namespace_name . (name) @name .) @module)
(function_call_expression
  function: (name) @_define
  arguments: (arguments . (argument (_ (string_content) @name)))
  (#eq? @_define "define")) @variable
(const_declaration (const_element . (name) @name)) @variable
[(property_declaration (property_element name: (variable_name (name) @name)))
 (property_promotion_parameter name: (variable_name (name) @name))] @field
(enum_case name: (_) @name) @variant

[(name) (variable_name)] @reference
