mod model;
mod terms;

fn answer(line: &str) -> String {
    let cells: Vec<_> = line.split(',').collect();
    let input = model::Input {
        loan_amount: model::encode(model::FEATURE_LOAN_AMOUNT, cells[0]).ok(),
        class: model::encode(model::FEATURE_CLASS, cells[1]).ok(),
        town: Some(cells[2]).filter(|&cell| cell != "-"),
    };
    let x = input.encode();
    format!("{} {}\n", model::CLASSES[model::classify(&x)], model::predict(&x)[1])
}

fn main() {
    for input in [
        terms::Input { debt: Some(0.0), paid_in: Some(true), opened_on: Some("2024-02-29 09:30") },
        terms::Input { debt: None, paid_in: Some(false), opened_on: Some("1969-12-31") },
        terms::Input::default(),
        terms::Input { opened_on: Some("2023-02-29"), ..Default::default() },
    ] {
        match input.encode() {
            Ok(x) => println!("{} {} {}", x[0], x[1], x[2]),
            Err(error) => println!("{error}"),
        }
    }
    let lines: Vec<_> = std::io::stdin().lines().map(Result::unwrap).collect();
    std::thread::scope(|scope| {
        let parts = lines.chunks(100).map(|part| scope.spawn(|| part.iter().map(|x| answer(x)).collect::<String>()));
        for thread in parts.collect::<Vec<_>>() {
            print!("{}", thread.join().unwrap());
        }
    });
    if std::panic::catch_unwind(|| model::predict(&[0.0; 4])).is_err() {
        println!("refused");
    }
}
