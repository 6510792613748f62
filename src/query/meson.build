sources += files(
  'absent.c', 'bytecode.c', 'evaluate.c', 'field_list.c', 'group.c', 'hidden.c', 'ip_set.c',
  'lexer.c', 'limit.c', 'operand.c', 'operand_end.c', 'operand_field.c', 'operand_ip.c', 'order.c',
  'order_sort.c', 'parse.c', 'pattern.c', 'plan.c', 'query.c', 'row_copy.c', 'selection.c',
  'simplify.c', 'sort.c', 'traits.c',
)
