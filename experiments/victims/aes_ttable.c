#include "aes_ttable.h"
#include "leaklab_victim.h"

LEAKLAB_VICTIM(.secret_bytes = 16, .input_bytes = 16, .output_bytes = 16, .table = &tables,
               .table_bytes = sizeof tables, .set_secret = aes_set_key, .operate = aes_encrypt,
               .operands = round_keys, .operand_bytes = sizeof round_keys)
