batch_size: 256
ent_coef: 0.01
env_wrapper:
- minigrid.wrappers.OneHotPartialObsWrapper
- minigrid.wrappers.ImgObsWrapper
frame_stack: 1
learning_rate: 0.0007
n_envs: 16
n_epochs: 4
n_steps: 128
n_timesteps: 614400
normalize: false
policy: MlpPolicy
policy_kwargs:
  normalize_images: false
