string name
float64 value
float64 low
float64 high
