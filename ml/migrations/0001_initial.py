import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('labeling', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('track', models.PositiveSmallIntegerField(choices=[(1, 'Track one'), (2, 'Track two')])),
                ('model', models.CharField(max_length=40)),
                ('with_dev', models.BooleanField(default=False)),
                ('extra', models.TextField(blank=True, help_text='Where further training text came from, and how much.')),
                ('parameters', models.JSONField()),
                ('versions', models.JSONField(default=dict, help_text='Of the libraries that trained it.')),
                ('scores', models.JSONField(help_text='For each scored split: `macro_f1`, `interval`, `labels` and `confusion`.')),
                ('dev_predictions', models.JSONField(default=list, help_text="A label for each of the dev split's entries.")),
                ('seconds', models.FloatField(default=0)),
                ('file', models.FileField(upload_to='models')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='labeling.release')),
            ],
        ),
        migrations.CreateModel(
            name='Served',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('series', models.TextField()),
                ('track', models.PositiveSmallIntegerField(choices=[(1, 'Track one'), (2, 'Track two')])),
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='served', to='ml.run')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('series', 'track'), name='one_served_run_for_each_track')],
            },
        ),
    ]
