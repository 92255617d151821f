def updates(answer, decay, values):
    average = answer(decay)
    for step, value in enumerate(values, 1):
        yield f"average after step {step}", average.update(value)
