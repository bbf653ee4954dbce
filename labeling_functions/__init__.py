"""The built-in LFs, one module each. They use only weaklink's public names, as a plugin would."""
