"""The compiler from formulas to weights. It knows no config, so that training and tuning can use it too."""
