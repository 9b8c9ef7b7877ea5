name: Jupyter
family: Language tools
outputs:
  - names: [.ipynb_checkpoints]
    made_by: {'*.ipynb': jupyter lab}
    loses: Until a notebook is saved again, it cannot be reverted to its checkpoint.
