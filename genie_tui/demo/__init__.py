"""`--demo`: a throwaway machine to practise on."""
