name: Spectre and its defences
attack: spectre-pht
victim: ct-decrypt
keys: 2
sweep:
  defenses: [[cassandra], [cassandra-stl], [spt], [prospect], [no-speculation]]
  attack: [spectre-pht, spectre-btb, spectre-rsb, spectre-stl]
