algo: ppo
env: MiniGrid-LavaCrossingS9N1-v0
env_kwargs: {}
seed: 0
