"""From labels and observations to a verdict. Nothing here can see a spec, or so a defence."""
