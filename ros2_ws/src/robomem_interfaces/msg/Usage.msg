# What a decision cost.
uint32 model_calls
uint32 images
uint32 input_tokens
uint32 cached_tokens  # the part of input_tokens that was read from a cache
uint32 output_tokens
bool estimated  # the server reported no usage
