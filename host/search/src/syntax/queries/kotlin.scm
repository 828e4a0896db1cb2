(class_declaration "interface" (type_identifier) @name) @interface
(class_declaration "enum" (type_identifier) @name) @enum
[(class_declaration (type_identifier) @name) (object_declaration (type_identifier) @name)] @class
(type_alias (type_identifier) @name) @type
(function_declaration
  receiver: (receiver_type
    [(user_type (type_identifier) @owner .)
     (user_type (type_identifier) @owner . (type_arguments) .)
     (nullable_type (user_type (type_identifier) @owner))])
  (simple_identifier) @name) @function
(function_declaration (simple_identifier) @name) @function
(source_file (property_declaration (variable_declaration (simple_identifier) @name)) @variable)
[(class_body (property_declaration (variable_declaration (simple_identifier) @name)) @field)
 (enum_class_body (property_declaration (variable_declaration (simple_identifier) @name)) @field)]
(class_parameter (binding_pattern_kind) . (simple_identifier) @name) @field
(enum_entry (simple_identifier) @name) @variant

[(simple_identifier) (type_identifier) (interpolated_identifier)] @reference
