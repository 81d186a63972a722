#include "included/k.cl"
