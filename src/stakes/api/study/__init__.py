"""A study is a whole job in one TOML file: the command, its inputs, the costs and every option."""
