[(class_declaration name: (_) @name) (record_declaration name: (_) @name)] @class
[(interface_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)] @interface
(enum_declaration name: (_) @name) @enum
[(method_declaration name: (_) @name)
 (constructor_declaration name: (_) @name)
 (annotation_type_element_declaration name: (_) @name)] @function
[(field_declaration declarator: (_) @name) (constant_declaration declarator: (_) @name)] @field
(record_declaration parameters: (_ (formal_parameter name: (_) @name) @field))
(enum_constant name: (_) @name) @variant

[(identifier) (type_identifier)] @reference
