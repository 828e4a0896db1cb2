(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(type_alias_declaration name: (_) @name) @type
(internal_module name: (_) @name) @module
[(function_signature name: (_) @name) (abstract_method_signature name: (_) @name)] @function
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function
(public_field_definition name: (_) @name) @field
(interface_body (method_signature name: (_) @name) @function)
(interface_body (property_signature name: (_) @name) @field)
(class_body (method_signature name: (_) @name) @function)
(type_alias_declaration value: (object_type (method_signature name: (_) @name) @function))
(type_alias_declaration value: (object_type (property_signature name: (_) @name) @field))
[(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name)
 (optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name)] @field
(ambient_declaration
  [(lexical_declaration (variable_declarator name: (identifier) @name) @variable)
   (variable_declaration (variable_declarator name: (identifier) @name) @variable)])
(enum_body name: (_) @name @variant)
(enum_assignment name: (_) @name) @variant

(type_identifier) @reference
