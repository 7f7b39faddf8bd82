"""What every engine shares while it renders: the run, reading values, printing, translating."""
